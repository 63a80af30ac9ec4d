"""`doorward train` and `doorward study`, which the CLI finds through entry points."""
