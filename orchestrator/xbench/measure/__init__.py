"""Warm-up, rounds, replicates and stopping."""
