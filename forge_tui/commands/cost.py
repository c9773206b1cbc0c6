"""What the swarm has cost."""

from forge_tui.daemon import spending as reckoning
from forge_tui.daemon.spending import Figures, Spending, short_count
from forge_tui.daemon.workspace import Workspace

__all__ = ["Figures", "Spending", "short_count", "spending"]


def spending(workspace: Workspace, task_id: int | None = None) -> Spending:
    """Cheap enough to ask on every change: `by_task` holds the live tasks and the hundred newest."""
    return reckoning.spending(workspace.store, task_id)
