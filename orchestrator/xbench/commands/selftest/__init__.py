"""Measures xbench itself on this machine, with comparisons whose answers are known."""
