"""Numerical kernels that know nothing of speech."""
