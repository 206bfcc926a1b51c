"""Seeded bilingual corpora spoken by espeak-ng, so that every recipe runs without a download."""
