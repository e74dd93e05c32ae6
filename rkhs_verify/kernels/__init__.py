"""Kernels: a formula, and the facts known about it."""
