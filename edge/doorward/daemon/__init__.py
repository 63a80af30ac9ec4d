"""The running door: its threads, its control socket and its side services."""
