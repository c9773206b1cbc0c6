"""What a project keeps: its memory, and the notices that it sent."""

from forge_tui.cockpit.library.memory import MemoryScreen
from forge_tui.cockpit.library.notices import NoticesScreen

__all__ = ["MemoryScreen", "NoticesScreen"]
