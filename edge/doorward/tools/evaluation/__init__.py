"""Error rates of a bundle on a trial list."""
