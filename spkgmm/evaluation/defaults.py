"""Settings that `--help` shows, kept apart so that showing them does not import numpy."""

DEFAULT_PRIOR = 0.01
FORMS = ("kaldi", "voxceleb", "nist")
