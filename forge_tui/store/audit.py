"""Writes and reads the audit log. Each event's hash covers the one before, so an edit or a gap shows."""

import hashlib
import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from forge_tui.clock import iso
from forge_tui.masking import mask
from forge_tui.pipeline.task import Task
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.store.database import Database
from forge_tui.text import clean

DAEMON = "(daemon)"
OPERATOR = "(operator)"
CHECKS = "(checks)"

_COLUMNS = "seq, time, kind, actor, role, task, task_id, sha, text, data"
_SEARCHED = "printf('%s %s %s %s %s %s', replace(kind, '_', ' '), kind, actor, task, sha, text)"


@dataclass(frozen=True)
class Event:
    seq: int
    time: str
    kind: str
    """Equal to an `AuditKind`, unless a script or a newer release wrote a kind of its own."""
    actor: str
    role: str | None
    task: str | None
    task_id: int | None
    commit: str | None
    text: str
    data: Mapping[str, Any]
    hash: str


@dataclass(frozen=True)
class Filter:
    """Selects the events that match every field that is set."""

    role: str | None = None
    task: str | None = None
    kind: AuditKind | str | None = None
    """Text is for what a person typed. A kind that the log lacks matches nothing."""
    search: str | None = None
    task_id: int | None = None

    def sql(self) -> tuple[str, list[Any]]:
        tests = {
            "? IN (actor, role)": self.role,
            "task = ?": self.task,
            "kind = ?": self.kind,
            f"instr(lower({_SEARCHED}), lower(?))": self.search,
            "task_id = ?": self.task_id,
        }
        given = {test: value for test, value in tests.items() if value}
        return " AND ".join(given) or "1", list(given.values())


EVERYTHING = Filter()


class Audit:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.ssh_client: str | None = None
        """The address that the operator acts from, while this process serves them over ssh."""

    def record(
        self,
        kind: AuditKind,
        actor: str,
        text: str,
        task: Task | None = None,
        *,
        role: str | None = None,
        commit: str | None = None,
        **data: Any,
    ) -> None:
        """Append an event, with secrets masked. A plain string as `kind` is stored just as a member is."""
        if self.ssh_client and actor == OPERATOR:
            text = f"{text} (over ssh from {self.ssh_client})".lstrip()
            data |= {"via": "ssh", "client": self.ssh_client}
        with self._database.transaction():
            head = self._database.execute("SELECT hash FROM audit ORDER BY seq DESC LIMIT 1").fetchone()
            row = (
                self.length() + 1,
                iso(time.time()),
                kind,
                actor,
                role,
                task and mask(task.name),
                task and task.id,
                commit or (task and task.commit),
                _safe(text),
                json.dumps(_safe(data), sort_keys=True),
            )
            sql = f"INSERT INTO audit ({_COLUMNS}, hash) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
            self._database.execute(sql, *row, _hash(head[0] if head else "", row))

    def length(self) -> int:
        """How many events were ever written."""
        row = self._database.execute("SELECT seq FROM sqlite_sequence WHERE name = 'audit'").fetchone()
        return int(row[0]) if row else 0

    def after(self, seq: int, only: Filter = EVERYTHING, limit: int = 1000) -> list[Event]:
        return self._select("seq > ?", seq, only, "seq", limit)

    def before(self, seq: int | None = None, only: Filter = EVERYTHING, limit: int = 1000) -> list[Event]:
        """The newest events before `seq` (None: the newest of all), oldest first."""
        return self._select("seq < ?", seq or 2**62, only, "seq DESC", limit)[::-1]

    def kinds(self) -> list[str]:
        """The kinds of event that the log holds, in alphabetical order."""
        return [kind for (kind,) in self._database.execute("SELECT DISTINCT kind FROM audit ORDER BY kind")]

    def count_matching(self, only: Filter) -> int:
        where, values = only.sql()
        return int(self._database.execute(f"SELECT count(*) FROM audit WHERE {where}", *values).fetchone()[0])

    def count_after(self, seq: int, kind: AuditKind) -> int:
        sql = "SELECT count(*) FROM audit WHERE kind = ? AND seq > ?"
        return int(self._database.execute(sql, kind, seq).fetchone()[0])

    def has_event(self, kind: AuditKind, task: Task, role: str, since: float) -> bool:
        """Whether the role has had an event of this kind for the task since that time."""
        sql = "SELECT 1 FROM audit WHERE task_id = ? AND +kind = ? AND role = ? AND time >= ?"
        return self._database.execute(sql, task.id, kind, role, iso(since)).fetchone() is not None

    def of_kinds(self, kinds: Sequence[AuditKind], after: int, last: int, limit: int = 1000) -> list[Event]:
        """The oldest events of these kinds from `after` (excluded) to `last`, found through the index."""
        found = (event for kind in kinds for event in self.after(after, Filter(kind=kind), limit))
        return sorted((event for event in found if event.seq <= last), key=lambda event: event.seq)[:limit]

    def _select(self, bound: str, seq: int, only: Filter, order: str, limit: int) -> list[Event]:
        where, values = only.sql()
        sql = f"SELECT {_COLUMNS}, hash FROM audit WHERE {bound} AND {where} ORDER BY {order} LIMIT ?"
        rows = self._database.execute(sql, seq, *values, limit)
        return [Event(*(*row[:9], json.loads(row[9]), row[10])) for row in rows]

    def first_break(self) -> int | None:
        """The first event that was changed or removed, or None when the chain is whole."""
        previous, expected = "", 1
        with self._database.reading():
            for *row, stored in self._database.execute(f"SELECT {_COLUMNS}, hash FROM audit ORDER BY seq"):
                if row[0] != expected or stored != _hash(previous, row):
                    return expected
                previous, expected = stored, expected + 1
            return None if expected == self.length() + 1 else expected


def _hash(previous: str, row: Sequence[Any]) -> str:
    return hashlib.sha256(json.dumps([previous, *row], default=repr).encode()).hexdigest()


def _safe(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _safe(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_safe(item) for item in value]
    return mask(clean(value)) if isinstance(value, str) else value
