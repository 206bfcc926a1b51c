"""From scores to the figures of each kind of experiment."""
