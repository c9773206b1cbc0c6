"""Everything about one task."""

from forge_tui.cockpit.task_page.screen import TaskScreen

__all__ = ["TaskScreen"]
