"""Rules of proof on kernels k(x, y). Each one that succeeds has also shown that its term is defined."""
