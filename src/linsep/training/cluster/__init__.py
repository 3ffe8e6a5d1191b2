"""Training rows that are spread over the workers of a Dask cluster."""
