"""Rules of proof on profiles φ(r), for kernels that are functions of a distance."""
