"""Fair, repeatable comparisons of one computation in Julia and in Python."""

__version__ = "0.1.0"
