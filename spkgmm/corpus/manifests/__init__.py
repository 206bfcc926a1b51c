"""Lhotse manifests, to and from data directories. Only `storage` imports Lhotse."""
