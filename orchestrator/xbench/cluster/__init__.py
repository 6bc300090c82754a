"""Measuring on a Dask cluster. It is loaded only when a scheduler is named."""
