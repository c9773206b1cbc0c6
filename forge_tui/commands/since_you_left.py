"""Sums up what has happened since the last event that a cockpit showed."""

from forge_tui.engine.workspace import Workspace
from forge_tui.store.audit import Event, Filter
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.store.store import Store
from forge_tui.text import count

_NAMED = 3
_ENDINGS = (
    (AuditKind.TASK_DONE, "finished"),
    (AuditKind.TASK_FAILED, "failed"),
    (AuditKind.TASK_CANCELLED, "cancelled"),
)
_COUNTED = (
    (AuditKind.GATE_OPENED, "gate", " opened"),
    (AuditKind.HANDOFF, "handoff", ""),
    (AuditKind.CHECK_FAILED, "failed check", ""),
    (AuditKind.ALERT, "alert", ""),
)


def summary(store: Store) -> str:
    """Returns one line. It is empty on a first visit, and when nothing of note has happened."""
    seen = store.values.cockpit_seen.get()
    if seen is None:
        return ""
    tally = {kind: store.audit.count_after(seen, kind) for kind, *_ in (*_ENDINGS, *_COUNTED)}
    ended: dict[str, list[str]] = {}
    for kind, verb in _ENDINGS:
        for event in store.audit.after(seen, Filter(kind=kind), tally[kind]):
            words = "ended with no change" if _changed_nothing(store, event) else verb
            ended.setdefault(words, []).append(event.task or "")
    parts = [
        f"{count(len(names), 'task') if len(names) > _NAMED else ', '.join(names)} {words}"
        for words, names in ended.items()
    ]
    parts += [count(tally[kind], noun) + verb for kind, noun, verb in _COUNTED if tally[kind]]
    return " · ".join(parts)


def ended_tasks(workspace: Workspace) -> list[int]:
    """Returns the ids of the tasks that have ended meanwhile, in that order. A first visit has none."""
    store = workspace.store
    seen = store.values.cockpit_seen.get()
    if seen is None:
        return []
    length = store.audit.length()
    endings = store.audit.of_kinds([kind for kind, _ in _ENDINGS], seen, length, max(1, length - seen))
    return list(dict.fromkeys(event.task_id for event in endings if event.task_id))


def _changed_nothing(store: Store, ending: Event) -> bool:
    done = ending.task_id if ending.kind == AuditKind.TASK_DONE else None
    return done is not None and store.tasks.get(done).no_change


def mark_seen(store: Store) -> None:
    store.values.cockpit_seen.set(store.audit.length())
