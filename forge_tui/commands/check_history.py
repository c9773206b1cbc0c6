"""Reads what checks found in the past, and shortens their part of the audit log for people."""

from collections.abc import Iterable
from dataclasses import replace

from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.pipeline.result import Result
from forge_tui.store.audit import Event
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.store.rows import Measurement

_SKIPPED = "skipped"


def last_failure(workspace: Workspace, task_id: int) -> Measurement | None:
    """Returns the newest result that stopped or flagged the task, even if it has been mended since."""
    newest_first = reversed(_of_task(workspace, task_id))
    return next((each for each in newest_first if each.result.blocks or each.result.questions), None)


def holds_secret(workspace: Workspace, task_id: int) -> bool:
    """Says whether the last result of any check found a secret, which the task's diff would show."""
    latest = {each.result.name: each.result for each in _of_task(workspace, task_id)}
    return any(result.holds_secret for result in latest.values())


def result_of(workspace: Workspace, event: Event) -> Result:
    """Returns the result that an audit event tells of. Each run of a check has a log of its own."""
    log = event.data.get("log")
    for each in workspace.store.measurements.of_task(event.task_id) if log and event.task_id else ():
        if each.result.log == log:
            return each.result
    raise ForgeError("This event has no check's log.")


def fold_skipped(events: Iterable[Event]) -> list[Event]:
    """Makes one event of the checks that were skipped for one handoff, in the place of the first.

    Its `skipped` data holds each check's reason. Folding again, with further events, is safe.
    """
    folded: list[Event] = []
    places: dict[int | None, int] = {}
    for event in events:
        place = places.get(event.task_id)
        if event.kind != AuditKind.CHECK_SKIPPED:
            if "check" not in event.data:
                places.pop(event.task_id, None)
            folded.append(event)
        elif place is not None and folded[place].commit == event.commit:
            reasons = _reasons(folded[place]) | _reasons(event)
            folded[place] = replace(folded[place], text=", ".join(reasons), data={_SKIPPED: reasons})
        else:
            places[event.task_id] = len(folded)
            folded.append(event)
    return folded


def _of_task(workspace: Workspace, task_id: int) -> list[Measurement]:
    store = workspace.store
    return store.measurements.of_task(store.carrier(store.tasks.get(task_id)).id)


def _reasons(event: Event) -> dict[str, str]:
    return dict(event.data.get(_SKIPPED) or {event.data.get("check", event.text): event.text})
