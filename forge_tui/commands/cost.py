"""What the swarm has cost."""

import time
from dataclasses import dataclass

from forge_tui.commands import roles, tasks
from forge_tui.daemon import spending as reckoning
from forge_tui.daemon.settings import load_settings
from forge_tui.daemon.spending import Figures, Spending, short_count
from forge_tui.daemon.supervision import meter
from forge_tui.daemon.workspace import Workspace

__all__ = ["Figures", "Spending", "Statement", "short_count", "spending", "statement"]


@dataclass(frozen=True)
class Statement:
    spending: Spending
    today: Figures
    """Of the whole swarm, whatever was asked for."""
    prices_date: str


def spending(workspace: Workspace, task_id: int | None = None) -> Spending:
    """Cheap enough to ask on every change: `by_task` holds the live tasks and the hundred newest."""
    return reckoning.spending(workspace.store, task_id)


def statement(workspace: Workspace, task: str | None = None, role: str | None = None) -> Statement:
    """Read the CLIs' records and the prices once more, with or without a daemon, and list every task."""
    store, settings = workspace.store, load_settings(workspace.root)
    task_id = None if task is None else tasks.find(workspace, task).id
    role = None if role is None else roles.find(workspace, role).name
    prices = meter.prices_of(settings)
    meter.reprice(store, prices)
    for seat in store.seats.find():
        meter.read(store, settings, seat)
    today = reckoning.spent_since(store, reckoning.midnight(time.time()))
    return Statement(reckoning.spending(store, task_id, role=role, recent=None), today, prices.date)
