"""The life of a run, from its admission to its end."""
