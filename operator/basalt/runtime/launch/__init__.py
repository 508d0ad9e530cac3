"""Carrying out what the rules have decided."""
