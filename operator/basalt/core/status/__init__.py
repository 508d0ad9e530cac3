"""Summing an object up in its status."""
