"""Gives a sandbox a network of its own, whose only way out is a proxy that lets listed hosts through."""
