"""Keeping the Calendars and their status current."""
