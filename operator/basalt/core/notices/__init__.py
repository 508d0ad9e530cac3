"""Telling hooks and pagers what has happened."""
