"""What the main area shows in place of the panes: a task, a gate, an alert or a check's result."""

from forge_tui.cockpit.home.preview.view import Preview

__all__ = ["Preview"]
