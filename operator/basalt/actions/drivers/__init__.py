"""A file for each queue driver, which defines its `launcher` and, if it has a result, its `reader`."""
