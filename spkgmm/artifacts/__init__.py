"""Writing any output: ownership, locks, freshness and atomic publication."""
