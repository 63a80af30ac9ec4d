"""From samples to who spoke and which digits were said."""
