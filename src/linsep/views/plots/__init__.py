"""The matplotlib pictures. `linsep.plot` is their public face."""
