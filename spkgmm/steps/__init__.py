"""One function for each step, from paths to paths."""
