"""Finds the uncovered lines and the surviving mutants to mark in a task's diff."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from forge_tui.engine import races
from forge_tui.engine.landed import what_landed
from forge_tui.engine.workspace import Workspace
from forge_tui.masking import mask
from forge_tui.pipeline.line_mark import LineMark, MarkKind
from forge_tui.pipeline.result import Result
from forge_tui.pipeline.task import Task
from forge_tui.repo import diffs, lineage
from forge_tui.repo.history import Commit

_STORED_RUN = re.compile(r"lines [0-9]{1,9}-([0-9]{1,9}) ")
_MOST_COMMITS = 20
"""Only the newest commits get marks, since each costs a call of git."""


def marks_at(workspace: Workspace, task: Task, commits: Collection[str | None]) -> tuple[LineMark, ...]:
    """List the marks of each check's latest result on these commits. No other has the same line numbers."""
    store = workspace.store
    measured = (it for it in store.measurements.of_task(task.id) if it.commit in commits)
    latest = {it.result.name: it.result for it in measured}
    kind_of = store.pack(task).kind_of
    found = (mark for it in latest.values() for mark in it.marks or _of_findings(it, kind_of(it.name)))
    return tuple(replace(mark, patch=mask(mark.patch)) for mark in _without_repeats(list(found)))


def marks_by_commit(
    workspace: Workspace, task: Task, tip: str | None, commits: Sequence[Commit]
) -> dict[str, tuple[LineMark, ...]]:
    """Give the marks of `tip` to it, and to each commit before it for the files that are the same there."""
    if not (tip and (marks := marks_at(workspace, task, [tip]))):
        return {}
    found = {tip: marks}
    for sha in {it.sha for it in commits[-_MOST_COMMITS:]} - {tip}:
        changed = diffs.origins(workspace.git, sha, tip)
        found[sha] = tuple(mark for mark in marks if mark.file not in changed)
    return found


def task_marks(workspace: Workspace, task: Task) -> tuple[LineMark, ...]:
    """List the marks for `task_diff`. For landed work, a result counts if it measured the very same files."""
    task = races.picked_or_itself(workspace.store, task)
    landed = None if task.live else what_landed(workspace, task)
    if landed is None:
        return marks_at(workspace, task, [task.commit])
    measured = {it.commit for it in workspace.store.measurements.of_task(task.id)}
    tree = [workspace.git.tree(landed.after)]
    return marks_at(workspace, task, [it for it in measured if lineage.trees_of(workspace.git, [it]) == tree])


def _without_repeats(marks: list[LineMark]) -> list[LineMark]:
    """Drop the mark of one uncovered line that lies in a run of them, as two checks may both report it."""
    runs = (it for it in marks if it.kind is MarkKind.UNCOVERED and it.first < it.last)
    inside = {replace(run, first=n, last=n) for run in runs for n in range(run.first, run.last + 1)}
    return [mark for mark in dict.fromkeys(marks) if mark not in inside]


def _of_findings(result: Result, kind: str) -> Iterator[LineMark]:
    """Read the marks of a result as the first release stored it, with findings alone."""
    for it in result.findings:
        if not (it.file and it.line):
            continue
        if (it.detail or "").startswith("@@"):
            yield LineMark(MarkKind.MUTANT, it.file, it.line, it.line, (it.detail or "").partition("\n")[2])
        elif kind == "coverage":
            run = _STORED_RUN.match(it.name)
            yield LineMark(MarkKind.UNCOVERED, it.file, it.line, int(run[1]) if run else it.line)
