"""Where the training rows live: in memory, on disk or on a Dask cluster."""
