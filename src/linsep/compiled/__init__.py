"""Numba loops. A subfolder may call the modules beside this file, and no other subfolder."""
