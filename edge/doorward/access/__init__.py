"""Residents' rules: schedules, expiry and the prompt budget. Pure: the time is passed in."""
