"""Reads all that a task's page shows. It is called from a worker thread."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from forge_tui.artifacts import Artifact
from forge_tui.commands import artifacts, log
from forge_tui.commands.cost import Spending, spending
from forge_tui.commands.line_marks import marks_by_commit, task_marks
from forge_tui.commands.overview import pending_gates, view_of_task
from forge_tui.commands.task_details import TaskDetails, task_details, task_diff
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline.gate import Gate
from forge_tui.pipeline.line_mark import LineMark
from forge_tui.pipeline.task import Task
from forge_tui.repo.history import FileDiff

_TICK = 10
"""Seconds after which a live task is read again even if nothing happened, since its durations grow."""


@dataclass(frozen=True)
class Record:
    dossier: TaskDetails
    diff: tuple[FileDiff, ...]
    artifacts: tuple[Artifact, ...]
    spending: Spending
    gate: Gate | None
    """The oldest that is pending."""
    now: float
    stamp: object
    marks: tuple[LineMark, ...] = ()
    commit_marks: Mapping[str, tuple[LineMark, ...]] = field(default_factory=dict)

    @property
    def task(self) -> Task:
        return self.dossier.view.task


def read(workspace: Workspace, task_id: int, last: Record | None) -> Record | None:
    """Reads the task. It returns None, without calling git, when nothing has changed since `last`."""
    view, now = view_of_task(workspace, task_id), time.time()
    stamp = (log.length(workspace), view, view.task.live and now // _TICK)
    if last and last.stamp == stamp:
        return None
    found = task_details(workspace, task_id)
    task = found.view.task
    if last and (last.task.base, last.task.commit, last.task.live) == (task.base, task.commit, task.live):
        diff = last.diff
    else:
        diff = tuple(task_diff(workspace, task))
    same = last and last.diff is diff and last.dossier.evidence == found.evidence
    marks = last.marks if last and same else task_marks(workspace, task)
    by_commit = (
        last.commit_marks if last and same else marks_by_commit(workspace, task, task.commit, found.commits)
    )
    pending = (each.gate for each in pending_gates(workspace))
    gate = next((gate for gate in pending if gate.task in (task.id, task.leader or task.id)), None)
    kept = tuple(artifacts.listing(workspace, task))
    return Record(found, diff, kept, spending(workspace, task_id), gate, now, stamp, marks, by_commit)
