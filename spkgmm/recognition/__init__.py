"""Enrolled speakers, and questions about who is talking."""
