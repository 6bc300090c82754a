"""Python callables in the caller's memory, as targets."""
