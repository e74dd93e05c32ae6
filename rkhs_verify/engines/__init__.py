"""Engines turn primitive terms into numbers."""
