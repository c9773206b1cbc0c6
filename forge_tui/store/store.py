"""A project's database: its tables, its audit log, its named values and the commonest queries."""

import hashlib
import time
from dataclasses import replace
from pathlib import Path

from forge_tui.masking import mask
from forge_tui.pipeline import race
from forge_tui.pipeline.alert import Alert
from forge_tui.pipeline.gate import Gate, Topic
from forge_tui.pipeline.mail import Assignment, Mail, in_order
from forge_tui.pipeline.pack import Pack
from forge_tui.pipeline.seat import Seat
from forge_tui.pipeline.task import Task
from forge_tui.store import codec, tables
from forge_tui.store.audit import DAEMON, Audit
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.store.database import Database
from forge_tui.store.records import Records
from forge_tui.store.rows import Child, Effect, EffectKind, Measurement, Reply
from forge_tui.store.trigger_values import TriggerValues
from forge_tui.store.values import Values
from forge_tui.text import clean

_MOST_PACKS = 64
"""How many packs stay in memory. One that names its task is stored anew for each task."""


class Store(Database):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.audit = Audit(self)
        self.values = Values(self)
        self.triggers = TriggerValues(self)
        self.tasks = tables.TaskTable(self, "tasks", Task)
        self.mail = tables.MailTable(self, "mail", Mail)
        self.assignments = tables.AssignmentTable(self, "assignments", Assignment)
        self.gates = tables.GateTable(self, "gates", Gate)
        self.seats = Records(self, "seats", Seat)
        self.alerts = tables.AlertTable(self, "alerts", Alert)
        self.measurements = tables.MeasurementTable(self, "measurements", Measurement)
        self.replies = tables.ReplyTable(self, "replies", Reply)
        self.effects = Records(self, "effects", Effect)
        self.children = Records(self, "processes", Child)
        self._packs: dict[int, Pack] = {}

    def add_indexes(self) -> None:
        with self.transaction():
            for name, definition in tables.INDEXES.items():
                self.execute(f"CREATE INDEX IF NOT EXISTS {name} ON {definition}")

    def recall(self, key: str) -> str | None:
        row = self.execute("SELECT value FROM meta WHERE key = ?", key).fetchone()
        return str(row[0]) if row else None

    def remember(self, key: str, value: str | None) -> None:
        """Keep text under a key; None forgets it. Other packages use the typed `values` instead."""
        with self.transaction():
            if value is None:
                self.execute("DELETE FROM meta WHERE key = ?", key)
            elif value != self.recall(key):
                self.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, value)

    def snapshot(self, pack: Pack) -> int:
        """Store a pack as it is now. Equal packs share an id."""
        body = codec.dump(pack)
        digest = hashlib.sha256(body.encode()).hexdigest()
        with self.transaction():
            self.execute("INSERT OR IGNORE INTO packs (digest, body) VALUES (?, ?)", digest, body)
            return int(self.execute("SELECT id FROM packs WHERE digest = ?", digest).fetchone()[0])

    def pack(self, task: Task) -> Pack:
        """The pack as it was stored for this task."""
        if (pack := self._packs.get(task.pack)) is None:
            body = self.execute("SELECT body FROM packs WHERE id = ?", task.pack).fetchone()[0]
            if len(self._packs) >= _MOST_PACKS:
                self._packs.clear()
            pack = self._packs[task.pack] = codec.load(Pack, body)
        return pack

    def live_tasks(self) -> list[Task]:
        return self.tasks.find("ended IS NULL")

    def members(self, leader: Task) -> list[Task]:
        """The other tasks of a batch."""
        return self.tasks.find("leader = ?", leader.id)

    def carrier(self, task: Task) -> Task:
        """The task itself, or the leader of its batch."""
        return task if task.leader is None else self.tasks.get(task.leader)

    def candidates(self, task: Task) -> list[race.Candidate]:
        """The candidates of a race, in the order of its entries. Any other task has none."""
        parts = self.tasks.children(task.id) if race.is_race(self.pack(task)) else []
        return [race.Candidate(part, self.pack(part)) for part in parts]

    def race_gate(self, task: Task) -> Gate | None:
        return next((it for it in self.gates.pending_for_task(task.id) if it.topic is Topic.RACE), None)

    def pending_gates(self) -> list[Gate]:
        return self.gates.find("state = 'pending'")

    def queue(self, role: str) -> list[Mail]:
        """The role's new mail, in the order in which it is to be taken."""
        return in_order(self.mail.find("box = 'new' AND role = ?", role))

    def assignment(self, role: str) -> Assignment | None:
        """What the role holds, open or suspended."""
        return self.assignments.last("closed IS NULL AND +role = ?", role)

    def seat(self, role: str) -> Seat | None:
        return self.seats.last("name = ?", role)

    def seats_of(self, role: str) -> list[Seat]:
        return [seat for seat in self.seats.all() if seat.role == role]

    def seats_for(self, task: Task) -> list[Seat]:
        """The seat that holds the task, or else those that could take it at its stage."""
        holders = {held.role for held in self.assignments.held_for_task(task.id)}
        stage = self.pack(task).stages[task.stage]
        seats = self.seats_of(stage.name)
        if stage.seat > 1:
            return [seat for seat in seats if seat.name == stage.seat_name]
        return [seat for seat in seats if (seat.name in holders if holders else not seat.is_surplus)]

    def owe(self, kind: EffectKind, subject: str | int) -> None:
        """Record an effect for the daemon to carry out once this transaction has committed."""
        self.effects.add(Effect(kind, str(subject)))

    def open_alerts(self) -> list[Alert]:
        return self.alerts.find("resolved IS NULL")

    def alert(self, alert: Alert) -> None:
        """Raise an alert, or bring the words of the open one for this incident up to date."""
        alert = replace(alert, text=mask(clean(alert.text)), detail=mask(clean(alert.detail)))
        with self.transaction():
            if known := self.alerts.open_about(alert.kind, alert.subject):
                self.alerts.change(known.id, text=alert.text, detail=alert.detail)
                return
            stored = self.alerts.add(replace(alert, opened=time.time()))
            task = self.tasks.named(alert.task) if alert.task else None
            self.audit.record(
                AuditKind.ALERT, DAEMON, alert.text, task, role=alert.role, alert=alert.kind, id=stored.id
            )

    def resolve(self, kind: str, subject: str) -> None:
        """Close the open alert about this incident, if there is one."""
        if self.alerts.open_about(kind, subject) is None:
            return
        with self.transaction():
            if known := self.alerts.open_about(kind, subject):
                self.alerts.change(known.id, resolved=time.time())
                self.audit.record(
                    AuditKind.RESOLVED, DAEMON, f"no longer so: {known.text}", role=known.role, alert=kind
                )
