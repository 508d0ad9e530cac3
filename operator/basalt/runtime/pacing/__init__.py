"""Sharing time and connections fairly between namespaces."""
