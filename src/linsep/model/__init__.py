"""A trained model as plain data: it predicts, explains, saves and loads without scikit-learn or Numba."""

from linsep.model.model import Model, load

__all__ = ["Model", "load"]
