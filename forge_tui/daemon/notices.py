"""Turns new audit events into notices for the operator and entries in the logbook.

A cursor into the log moves in the same transaction as what it causes, so an event is announced exactly
once, whether a daemon was running when it happened or not.
"""

import time
from typing import Protocol

from forge_tui import memory, notify
from forge_tui.daemon import daily_summary
from forge_tui.engine import flag_reports
from forge_tui.engine.costs import spending
from forge_tui.engine.evidence import evidence_of, markdown
from forge_tui.engine.settings import Settings
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.notify import sending
from forge_tui.notify.phone.settings import Phone
from forge_tui.notify.targets import Destination
from forge_tui.pipeline.gate import GateState
from forge_tui.pipeline.handoff import listed
from forge_tui.pipeline.task import Task
from forge_tui.seats import token_import
from forge_tui.store.audit import Event
from forge_tui.store.audit_kinds import AuditKind

_ENDINGS = {
    AuditKind.TASK_DONE: notify.NoticeKind.FINISHED,
    AuditKind.TASK_FAILED: notify.NoticeKind.FAILED,
    AuditKind.TASK_CANCELLED: None,
}
_KINDS = (AuditKind.GATE_OPENED, AuditKind.ALERT, *_ENDINGS)


class PhoneLine(Protocol):
    """Lets a phone answer gates. It uses the operator's commands, so a front end supplies it."""

    def tick(self, settings: Settings) -> None: ...

    def send_gate(self, phone: Phone, notice: notify.Notice, deadline: float) -> notify.Receipt: ...

    def close(self) -> None: ...


class Announcer:
    def __init__(
        self, workspace: Workspace, settings: Settings, *, rings: bool, phone: PhoneLine | None = None
    ) -> None:
        """With `rings`, bell notices go to standard output, which must be a terminal of its own."""
        self._rings, self._phone = rings, phone
        self._workspace, self._store, self._settings = workspace, workspace.store, settings
        self._delivery = notify.DeliveryWorker(
            self._store, lambda: self._settings.targets, send=self._deliver
        )
        self._seen = 0

    def tick(self, settings: Settings) -> None:
        self._settings, self._seen = settings, self._seen or self._store.values.announced.get() or 0
        if self._phone:
            self._phone.tick(settings)
        while (newest := self._store.audit.length()) > self._seen:
            events = self._store.audit.of_kinds(_KINDS, self._seen, newest)
            for event in events:
                self._announce(event)
                self._seen = event.seq
            if not events:
                self._seen = newest
        daily_summary.send_if_due(self._workspace, settings.targets, time.time())
        self._delivery.deliver_due(time.time())
        if self._rings and notify.take_bells(self._store):
            print("\a", end="", flush=True)

    def close(self) -> None:
        if self._phone:
            self._phone.close()
        if self._seen:
            self._store.values.announced.set(self._seen)
        self._delivery.wait(2)

    def _deliver(self, place: Destination, notice: notify.Notice, deadline: float) -> notify.Receipt:
        if self._phone and place.phone and notice.gate:
            return self._phone.send_gate(place.phone, notice, deadline)
        return sending.send(place, notice, deadline)

    def _announce(self, event: Event) -> None:
        store = self._store
        task = store.tasks.get(event.task_id) if event.task_id else None
        changes = self._changes(task) if task and event.kind in _ENDINGS else ""
        for seat in store.seats.all() if event.kind in _ENDINGS else ():
            token_import.import_tokens(store, self._settings, seat)
        with store.transaction():
            if event.kind not in _ENDINGS:
                self._announce_need(event, task)
            elif task and not task.live:
                self._announce_end(event, task, changes)
            store.values.announced.set(event.seq)

    def _announce_need(self, event: Event, task: Task | None) -> None:
        if event.kind == AuditKind.GATE_OPENED:
            gate = self._store.gates.get(int(event.data["gate"]))
            standing = gate.state is GateState.PENDING
            title = f"{gate.kind} needs you" + (f" for {task.name}" if task else "")
            findings = "\n".join(
                flag_reports.title(flag) for flag in gate.findings[:5] if flag.text not in gate.text
            )
            body = "\n\n".join(
                filter(None, (gate.text, findings, f"See it with: forge-tui gate show {gate.id}"))
            )
        else:
            alert = self._store.alerts.get(event.data["id"])
            standing = alert.resolved is None and alert.kind != notify.ALERT
            title, body = alert.text, alert.detail or alert.text
        if standing:
            self._send(notify.NoticeKind.NEEDS_YOU, title, body, task, event)

    def _announce_end(self, event: Event, task: Task, changes: str) -> None:
        cost = spending(self._store, task.id).total.label
        memory.logbook(self._store, task, changes, cost)
        if kind := _ENDINGS[AuditKind(event.kind)]:
            facts = f"{task.reason}\nBranch: {task.branch}\nChanged: {changes or 'nothing'}\nCost: {cost}"
            report = f"{facts}\n\n{markdown(evidence_of(self._store, task))}"
            self._send(
                kind, f"{task.name} {'ended with no change' if task.no_change else kind}", report, task, event
            )

    def _send(self, kind: notify.NoticeKind, title: str, body: str, task: Task | None, event: Event) -> None:
        title = f"{self._workspace.root.name}: {title}"
        gate = int(event.data["gate"]) if event.kind == AuditKind.GATE_OPENED else None
        notify.enqueue(
            self._store, self._settings.targets, kind, title, body, task, f"event {event.seq}", gate
        )

    def _changes(self, task: Task) -> str:
        try:
            return (
                listed(self._workspace.git.changed(task.base, task.commit))
                if task.base and task.commit
                else ""
            )
        except ForgeError:
            return "unknown: its commits are gone"
