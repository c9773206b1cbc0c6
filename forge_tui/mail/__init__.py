"""Mailboxes on disk, in SwarmForge's layout and file format."""
