"""Keeping the groups' members and places current."""
