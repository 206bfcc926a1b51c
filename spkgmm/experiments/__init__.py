"""Protocols, and the runner that crosses them with systems."""
