"""What the commands know of a fleet: whether this cluster is on duty, and what a switch leaves behind."""
