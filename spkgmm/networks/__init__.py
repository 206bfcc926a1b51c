"""Pretrained neural networks: the speech detector and the speaker network."""
