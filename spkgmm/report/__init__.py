"""Results as a page and as a terminal summary."""
