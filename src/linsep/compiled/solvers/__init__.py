"""Loops of the solvers that find an optimum."""
