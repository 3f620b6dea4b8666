"""What the commands and `scaleout` share of Dask."""
