"""Output checks, statistics and findings, as pure functions."""
