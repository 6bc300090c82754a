"""How results change: over time, between two runs, and between two commits."""
