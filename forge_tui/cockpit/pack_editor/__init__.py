"""Listing, making and changing packs."""

from forge_tui.cockpit.pack_editor.screen import PackScreen

__all__ = ["PackScreen"]
