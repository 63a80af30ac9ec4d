"""Training on a workstation: data, Keras models, and the papers' systems."""
