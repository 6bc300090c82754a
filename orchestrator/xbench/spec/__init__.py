"""Workloads, suites and options, turned into validated, frozen values."""
