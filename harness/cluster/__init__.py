"""Data in parts, here or on Dask: what `halver compress`, `scaleout` and the sweep share."""
