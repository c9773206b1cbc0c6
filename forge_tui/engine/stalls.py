"""Retries checks that gave no verdict because the machine or the set-up failed. No role is blamed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from forge_tui.checks.catalog import build
from forge_tui.clock import back_off
from forge_tui.config.project import FILE, Config
from forge_tui.engine import transitions
from forge_tui.engine.check_reports import report
from forge_tui.engine.settings import check_settings
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline import facts
from forge_tui.pipeline.move import with_facts
from forge_tui.pipeline.result import Fault, Result, Status
from forge_tui.pipeline.task import Phase, Task
from forge_tui.store.audit import DAEMON
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.store.store import Store
from forge_tui.text import one_line

if TYPE_CHECKING:
    from forge_tui.engine.check_runs import CheckRunner

_FIRST_WAIT, _LONGEST_WAIT = 1.5, 300
_TAKEN_ON_TRUST = 3
_REMEDIES = {
    Fault.MACHINE: "Is the disk full? Is memory short, or the network down?",
    Fault.SETUP: f"Install what is missing, or correct {FILE}.",
}


def stall(workspace: Workspace, task: Task, faulted: Sequence[Result]) -> None:
    """Tell the operator the cause and the remedy, and have the checks tried again, later each time."""
    first, stalls = faulted[0], task.stalls + 1
    remedy = one_line(first.operator_advice or _REMEDIES[first.fault or Fault.MACHINE], 190)
    # A long summary ends with the command's own last words, which name the cause.
    cause = first.summary if len(first.summary) <= 170 else f"{first.summary[:50]}…{first.summary[-119:]}"
    reason = f"its check {first.name} gave no verdict: {cause.rstrip('.')}. {remedy}"
    detail = (
        "It is tried again, at no cost to the role, until that is mended. "
        f"`forge-tui task rerun {task.slug}` tries at once.\n\n{report(faulted, for_operator=True)}"
    )
    seconds = back_off(stalls, _FIRST_WAIT, _LONGEST_WAIT)
    with workspace.store.transaction():
        if workspace.store.tasks.get(task.id).turn == task.turn:
            workspace.store.tasks.change(task.id, stalls=stalls)
        transitions.wait(workspace, task, reason, seconds, detail=detail)


def disproved(runner: "CheckRunner", task: Task, base: str | None) -> set[str]:
    """Run on the base the commands that keep blaming the machine, and return those that pass there.

    A commit can use up the memory itself, or only print that the disk is full.
    """
    store = runner.workspace.store
    if task.stalls < _TAKEN_ON_TRUST or base is None:
        return set()
    pack = store.pack(task)
    latest = store.measurements.latest_results(task.id)
    names = [name for name in pack.commands if name in latest and latest[name].fault is Fault.MACHINE]
    results = runner.check(pack, names, base, None) if names else []
    return {result.name for result in results if result.status is Status.PASSED}


def retry_all(store: Store) -> None:
    """End every back-off, because what failed may have been mended."""
    with store.transaction():
        for task in store.tasks.in_phases(Phase.CHECKING, Phase.ACTING):
            if task.stalls:
                store.tasks.change(task.id, retry_at=0.0)


def adopt_checks(store: Store, seen: Task, config: Config) -> Task:
    """Give a task forge.toml's present `[checks]`. It keeps its stages, and is measured again."""
    old = store.pack(seen)
    own = {name: table.data for name, table in config.table.named("checks").items()}
    pack = old.with_project_checks(own).for_task(seen.slug)
    if pack.checks == old.checks:
        return seen
    for name, table in check_settings(pack).items():
        build(name, table)
    with store.transaction():
        task = store.tasks.get(seen.id)
        if task.turn != seen.turn:
            return seen
        store.audit.record(AuditKind.CHECKS_UPDATED, DAEMON, f"it takes the changed checks of {FILE}", task)
        return store.tasks.put(outdated(store, replace(task, pack=store.snapshot(pack)), pack.all_checks))


def outdated(store: Store, task: Task, names: Iterable[str]) -> Task:
    """Return the task with the results that these checks have given so far marked as stale."""
    newest = store.measurements.latest_of_task(task.id)
    for name in names:
        task = with_facts(task, facts.stale_up_to(name).entry(newest.id if newest else 0))
    return task
