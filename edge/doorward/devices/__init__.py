"""Camera, microphone, speaker and pins, and the twins that stand in for them."""
