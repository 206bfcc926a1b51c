"""Decoding, channels and resampling."""
