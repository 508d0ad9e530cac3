"""The sources from which items are read."""
