"""Calendars: the days that one leaves open, and what an edit of it does to slots."""
