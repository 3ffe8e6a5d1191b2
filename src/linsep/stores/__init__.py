"""Where the training rows live: in memory, on disk or on a Dask cluster.

`opening.open_store` chooses among the three, and `store.RowStore` is all that the layers above know of them.
"""
