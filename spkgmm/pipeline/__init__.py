"""One function per step, from paths to paths."""
