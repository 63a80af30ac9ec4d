"""The visit and the lock, as state machines. Pure: time and hardware are passed in."""
