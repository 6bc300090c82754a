"""`xbench check`: the working tree against a commit."""
