"""Says what the lit row of the home screen is about, which is what the main area shows."""

from dataclasses import dataclass
from typing import Any

from forge_tui.cockpit.home.checks import CheckRow
from forge_tui.cockpit.home.needs import refused_host
from forge_tui.cockpit.home.panel import Panel
from forge_tui.cockpit.home.snapshot import Snapshot
from forge_tui.commands.checks import Measurement
from forge_tui.commands.overview import GateView, TaskView
from forge_tui.pipeline.alert import Alert


@dataclass(frozen=True)
class Subject:
    """A task, with the gate, alert or result of it that is lit. A gate or an alert may have no task."""

    view: TaskView | None = None
    gate: GateView | None = None
    alert: Alert | None = None
    check: Measurement | None = None


def subject_of(panel: Panel[Any], snapshot: Snapshot) -> Subject | None:
    """Returns None for a row that the panes say most about, such as a role or an alert about one."""
    row = panel.selected
    task_id = None if row is None else panel.task_of(row)
    view = next((each for each in snapshot.overview.tasks if each.task.id == task_id), None)
    if isinstance(row, GateView):
        return Subject(view, gate=row)
    if isinstance(row, Alert):
        return None if row.role and not (view or refused_host(row)) else Subject(view, alert=row)
    return Subject(view, check=row.found if isinstance(row, CheckRow) else None) if view else None
