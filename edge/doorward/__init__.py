"""An offline door lock that opens for a known face together with that person's live voice."""
