"""Checks claims about kernels and reproducing kernel Hilbert spaces."""
