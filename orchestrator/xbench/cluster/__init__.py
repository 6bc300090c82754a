"""Measuring on a Dask cluster. Only `link` and `remote` import Dask."""
