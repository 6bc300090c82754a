"""Processes and the machine, and a Runtime for each language."""
