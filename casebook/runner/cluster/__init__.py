"""Testing programs on the workers of a Dask cluster."""
