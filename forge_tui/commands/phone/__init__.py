"""Puts gates before the operator's phone, and carries out the answers that come back."""
