"""Queues the daily notice, which sums up what landed, what waits and what it cost."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from forge_tui import notify
from forge_tui.engine.costs import spent_since
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline.task import Phase, Task
from forge_tui.store.store import Store
from forge_tui.text import count, one_line

_MOST_LINES = 20
_DAY = 86400


def send_if_due(workspace: Workspace, targets: notify.Targets, now: float) -> None:
    """Send one summary if its time has come since the last. Days without a daemon go into the next."""
    store = workspace.store
    last = store.values.summed_up.get()
    if targets.daily is None or last is None or last > now + _DAY:
        store.values.summed_up.set(None if targets.daily is None else now)
        return
    local = datetime.fromtimestamp(now)
    due = datetime.combine(local.date() - timedelta(days=local.time() < targets.daily), targets.daily)
    if last < due.timestamp():
        with store.transaction():
            headline, body = _summary(store, last)
            title = f"{workspace.root.name}: {headline}"
            notify.enqueue(store, targets, notify.NoticeKind.DAILY, title, body, None, f"daily {due}")
            store.values.summed_up.set(now)


def _summary(store: Store, since: float) -> tuple[str, str]:
    ended = store.tasks.ended_since(since)
    landed = [task for task in ended if task.phase is Phase.DONE and not task.no_change]
    needs = [
        f"{gate.kind} gate {gate.id}" + (f" of {store.tasks.get(gate.task).name}" if gate.task else "")
        for gate in store.pending_gates()
    ] + [alert.text for alert in store.open_alerts()]
    # A phone cuts off the end of a long notice.
    parts = (
        f"Cost since {datetime.fromtimestamp(since):%Y-%m-%d %H:%M}: {spent_since(store, since).label}",
        f"Under way or queued: {count(store.tasks.count_live(), 'task')}",
        _section("Waits for you", needs),
        _section("Finished", [_line(task) for task in landed]),
        _section("Ended with nothing landed", [_line(task) for task in ended if task not in landed]),
    )
    return f"{len(landed)} finished, {len(needs)} waiting for you", "\n\n".join(filter(None, parts))


def _line(task: Task) -> str:
    return f"{task.name}: {task.reason}"


def _section(title: str, lines: Sequence[str]) -> str:
    more = [f"and {len(lines) - _MOST_LINES} more"] if lines[_MOST_LINES:] else []
    shown = [f"- {one_line(line, 160)}" for line in (*lines[:_MOST_LINES], *more)]
    return "\n".join([f"{title}:", *shown]) if lines else ""
