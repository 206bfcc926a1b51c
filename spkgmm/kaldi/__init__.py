"""Kaldi's file formats: tables, archives, data directories, conf files and GMMs."""
