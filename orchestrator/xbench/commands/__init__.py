"""What each command does. The command line and the library both call these."""
