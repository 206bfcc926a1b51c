"""Speaker recognition for people who enrol in one language and speak another."""
