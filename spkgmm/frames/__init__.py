"""From a data directory to the frames that a system sees."""
