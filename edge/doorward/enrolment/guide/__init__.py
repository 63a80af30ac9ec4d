"""Guided enrolment at the door's own camera and microphone, for the console and the terminal alike."""
