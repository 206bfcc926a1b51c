"""Fitting a system to background speech."""
