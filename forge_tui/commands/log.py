"""Reads the audit log, which records everything that happens in a project."""

from forge_tui.commands import since_you_left
from forge_tui.engine.workspace import Workspace
from forge_tui.store.audit import EVERYTHING as EVERYTHING
from forge_tui.store.audit import Event as Event
from forge_tui.store.audit import Filter as Filter
from forge_tui.store.audit_kinds import AuditKind as AuditKind


def after(workspace: Workspace, seq: int, only: Filter = EVERYTHING, limit: int = 1000) -> list[Event]:
    """Returns the oldest matching events after number `seq`, oldest first."""
    return workspace.store.audit.after(seq, only, limit)


def before(workspace: Workspace, seq: int | None, only: Filter, limit: int) -> list[Event]:
    """Returns the newest matching events before number `seq`, or of the whole log, oldest first."""
    return workspace.store.audit.before(seq, only, limit)


def length(workspace: Workspace) -> int:
    return workspace.store.audit.length()


def count(workspace: Workspace, only: Filter) -> int:
    return workspace.store.audit.count_matching(only)


def kinds(workspace: Workspace) -> list[str]:
    """Returns the kinds of event that the log holds, in alphabetical order."""
    return workspace.store.audit.kinds()


def first_break(workspace: Workspace) -> int | None:
    """Returns the number of the first event that was changed or removed, or None if there is none."""
    return workspace.store.audit.first_break()


def unseen(workspace: Workspace) -> str:
    """Sums up in one line what happened after the last `mark_seen`."""
    return since_you_left.summary(workspace.store)


def mark_seen(workspace: Workspace) -> None:
    since_you_left.mark_seen(workspace.store)
