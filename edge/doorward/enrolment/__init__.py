"""Adding a resident, from files or guided at the door."""
