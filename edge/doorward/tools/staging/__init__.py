"""Staged visitors, who meet every check as a person at the door would."""
