"""Measurements of a commit."""
