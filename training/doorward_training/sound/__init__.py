"""Recordings and their augmentation, shared by the models that listen."""
