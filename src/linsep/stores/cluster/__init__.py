"""Training on a Dask cluster. Dask is an extra, so nothing here is imported until a cluster is asked for."""
