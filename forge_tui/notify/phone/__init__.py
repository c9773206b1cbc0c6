"""Talks to the operator's phone through an ntfy server: settings, one-time codes, sending and listening."""
