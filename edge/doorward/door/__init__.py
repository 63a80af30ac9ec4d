"""The state machines and the access policy. Pure: time and hardware are passed in."""
