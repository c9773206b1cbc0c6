"""Starts tasks from schedules and from labelled issues, and reports on those issues."""
