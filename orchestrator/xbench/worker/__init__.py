"""What runs inside a measured Python process: the standard library and NumPy only."""
