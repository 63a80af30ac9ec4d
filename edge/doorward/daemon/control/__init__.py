"""A Unix socket in the home, through which the console and the CLI reach the running daemon."""
