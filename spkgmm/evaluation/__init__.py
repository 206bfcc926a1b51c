"""Trials, metrics and their uncertainty."""
