"""Execute runs in isolated worker processes, here or on a Dask cluster."""
