"""`python -m xbench`."""

from xbench.cli.main import main

main()
