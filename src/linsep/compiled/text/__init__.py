"""Kernels that parse text."""
