"""Measuring a task's commit, and saying what was found."""

import time
from collections.abc import Sequence
from pathlib import Path

from forge_tui.checks import room
from forge_tui.daemon import ledger
from forge_tui.daemon.checkouts import Bench
from forge_tui.daemon.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.masking import mask
from forge_tui.pipeline import rework, rules
from forge_tui.pipeline.move import Move
from forge_tui.pipeline.pack import Pack
from forge_tui.pipeline.result import Result
from forge_tui.pipeline.task import Task
from forge_tui.repo.worktrees import scratch_home
from forge_tui.store.audit import CHECKS
from forge_tui.store.rows import Measurement
from forge_tui.text import one_line, tail

_MOST_EXCUSES = 3
"""A command may fill the disk itself, or only claim it. With room to spare, it is excused only so often."""


def verify(bench: Bench, task: Task) -> None:
    """Run the checks of the task's stage, and move it on or back."""
    workspace, pack = bench.workspace, bench.workspace.store.pack(task)
    names = pack.stages[task.stage].checks
    if pack.max_files and task.base and task.commit:
        files = rework.counted(pack, workspace.git.changed(task.base, task.commit))
        if rework.too_many(task, pack, files):
            ledger.decide(workspace, task, lambda now, _: rework.outgrown(now, pack, files))
            return
    if task.commit is None or passes(bench, task, names, task.commit, task.base):
        ledger.decide(bench.workspace, task, rules.checks_passed)


def passes(bench: Bench, task: Task, names: Sequence[str], commit: str, base: str | None) -> bool:
    """Whether the checks let the task go on. If not, it has been sent back or escalated."""
    failed = rules.blocking(task, measure(bench, task, names, commit, base))
    if not failed:
        return True
    if _lacked_room(bench.workspace, task, commit, failed):
        raise ForgeError(
            f"{failed[0].name} could not write its files, and will be run again. Is the disk full?"
        )
    merged = "" if commit == task.commit else f" (your {task.commit} merged with {task.target})"
    text = (
        f"Checks failed on {commit}{merged}. Fix the cause, commit, and hand off again.\n\n{report(failed)}"
    )

    def rule(current: Task, pack: Pack) -> Move:
        return rules.checks_failed(current, pack, failed, text, None if commit == task.commit else base)

    ledger.decide(bench.workspace, task, rule)
    return False


def _lacked_room(workspace: Workspace, task: Task, commit: str, failed: Sequence[Result]) -> bool:
    """A full disk is no fault of the role's, and must not cost it an attempt."""
    past = [
        each.result
        for each in workspace.store.measurements.find("task = ?", task.id)
        if each.commit == commit
    ]
    for name in (result.name for result in failed if result.no_room):
        if sum(result.name == name and result.no_room for result in past) <= _MOST_EXCUSES:
            return True
    return room.is_short(workspace.state, scratch_home())


def measure(bench: Bench, task: Task, names: Sequence[str], commit: str, base: str | None) -> list[Result]:
    """Results for each name. What already passed, or was overridden, on this very commit is not run again."""
    store = bench.workspace.store
    pack = store.pack(task)
    earlier = {
        past.result.name: past.result
        for past in store.measurements.find("task = ?", task.id)
        if (past.commit, past.base) == (commit, base)
        and past.id > int(task.facts.get(f"stale.{past.result.name}", 0))
    }
    known = [earlier[name] for name in names if name in earlier and not rules.blocking(task, [earlier[name]])]
    wanted = [name for name in names if name not in {result.name for result in known}]
    return known + (run(bench, task, pack, wanted, commit, base) if wanted else [])


def run(
    bench: Bench, task: Task, pack: Pack, names: Sequence[str], commit: str, base: str | None
) -> list[Result]:
    store, stage, shown = bench.workspace.store, pack.stages[task.stage].name, 0.0

    def progress(name: str, text: str) -> None:
        nonlocal shown
        if text == "starting" or time.monotonic() - shown > 0.5:
            shown = time.monotonic()
            store.remember(f"progress:{task.id}", one_line(f"{name}: {text}", 120))

    def finished(result: Result) -> None:
        with store.transaction():
            store.measurements.add(Measurement(task.id, stage, commit, base, result, time.time()))
            store.audit.record(
                f"check_{result.status}",
                CHECKS,
                f"{result.name}: {result.summary}",
                task,
                commit=commit,
                check=result.name,
                preexisting=result.preexisting,
                log=result.log,
            )

    try:
        return bench.check(pack, names, commit, base, progress=progress, finished=finished)
    finally:
        store.remember(f"progress:{task.id}", None)


def report(results: Sequence[Result]) -> str:
    parts = []
    for result in results:
        also = " (the base fails too)" if result.preexisting else ""
        parts.append(f"{result.name} {result.status}{also}: {result.summary}")
        if result.blocks and result.log:
            parts.append(_log_tail(Path(result.log)))
    return mask("\n".join(parts))


def _log_tail(log: Path) -> str:
    try:
        with log.open("rb") as file:
            file.seek(max(0, file.seek(0, 2) - 12_000))
            lines = tail(file.read().decode(errors="replace"), 80, 8000)
    except OSError as error:
        return f"  (its log cannot be read: {error.strerror})"
    return "".join(f"  | {line}\n" for line in lines.split("\n"))
