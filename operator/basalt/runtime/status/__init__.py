"""Writing status."""
