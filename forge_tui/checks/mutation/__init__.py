"""Mutation testing: one mutator for every language, and the checks built on it."""
