"""Altair charts, for `--chart` and for the site."""
