"""Who is at the door: calibrated scores for each trait, their fusion, and the open-set decision."""
