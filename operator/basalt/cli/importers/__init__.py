"""Turning other schedulers' objects into Schedules, and saying what would differ."""
