"""Queues a notice for each destination, and records whether it arrived."""

import hashlib
import re
import time

from forge_tui.clock import iso
from forge_tui.errors import ForgeError
from forge_tui.masking import mask
from forge_tui.notify.notice import Delivery, Notice, NoticeKind, State
from forge_tui.notify.targets import BELL, Targets
from forge_tui.pipeline.alert import Alert
from forge_tui.pipeline.task import Task
from forge_tui.store.audit import DAEMON, OPERATOR
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.store.feature_tables import DeliveryTable, NoticeTable
from forge_tui.store.store import Store
from forge_tui.text import clean, one_line

ALERT = "notice"
"""The kind of the alerts raised here. There is one for each destination, however many notices it lost."""

_BODY_LIMIT = 20_000


def notices(store: Store) -> NoticeTable[Notice]:
    return NoticeTable(store, "notices", Notice)


def deliveries(store: Store) -> DeliveryTable[Delivery]:
    return DeliveryTable(store, "deliveries", Delivery)


def enqueue(
    store: Store,
    targets: Targets,
    kind: NoticeKind | str,
    title: str,
    body: str,
    task: Task | None,
    key: str,
    gate: int | None = None,
) -> Notice | None:
    """Queue a notice for every target, once for each `key`. None when the user does not want this kind."""
    if NoticeKind(kind) not in targets.events:
        return None
    text = mask(clean(body)).strip()
    notice = Notice(
        hashlib.sha256(key.encode("utf-8", "surrogatepass")).hexdigest(),
        NoticeKind(kind),
        _line(title),
        text if len(text) <= _BODY_LIMIT else text[:_BODY_LIMIT] + "…",
        task=_line(task.name) if task else None,
        task_id=task.id if task else None,
        created=time.time(),
        gate=gate,
    )
    with store.transaction():
        if known := notices(store).with_key(notice.key):
            return known
        notice = notices(store).add(notice)
        for place in targets.destinations.values():
            deliveries(store).add(Delivery(notice.id, place.key, place.label))
    return notice


def listing(store: Store, state: State | None = None, limit: int = -1) -> list[tuple[Notice, Delivery]]:
    """Deliveries with their notices, newest first."""
    rows = deliveries(store).in_state(state, limit)
    return [(notices(store).get(row.notice), row) for row in rows]


def as_json(notice: Notice, delivery: Delivery) -> dict[str, object]:
    waiting = delivery.state is State.PENDING and delivery.retry_at
    return {
        "id": str(delivery.id),
        "notice": str(notice.id),
        "kind": notice.kind,
        "title": notice.title,
        "task": notice.task,
        "target": delivery.label,
        "state": delivery.state,
        "attempts": delivery.attempts,
        "answer": delivery.answer or None,
        "created": iso(notice.created),
        "retry_at": iso(delivery.retry_at) if waiting else None,
        "delivered": None if delivery.delivered is None else iso(delivery.delivered),
    }


def resend(store: Store, targets: Targets, identity: int | str) -> list[Delivery]:
    """Queue a delivery afresh. If its target is gone, as after a corrected URL, the new ones get it."""
    rows, number = deliveries(store), re.fullmatch(r"[0-9]{1,18}", str(identity))
    with store.transaction():
        old = rows.lookup(number[0]) if number else None
        if old is None:
            raise ForgeError(
                f'There is no delivery "{one_line(str(identity), 40)}". See `forge-tui notify list`.'
            )
        if old.destination in targets.destinations:
            queued = [rows.put(Delivery(old.notice, old.destination, old.label, old.id))]
        else:
            tried = {row.destination for row in rows.of_notice(old.notice)}
            fresh = [place for key, place in targets.destinations.items() if key not in tried]
            queued = [rows.add(Delivery(old.notice, place.key, place.label)) for place in fresh]
        if not queued:
            raise ForgeError(f"{old.label} is no longer under [notify] in your config. Add a target first.")
        store.resolve(ALERT, old.destination)
        for row in queued:
            _audit(store, AuditKind.NOTICE_RESEND, OPERATOR, row, "queued again")
    return queued


def retry_at_once(store: Store, destination: str) -> None:
    """Make due all that waits for a destination, because it can be reached again."""
    with store.transaction():
        for row in deliveries(store).pending_to(destination):
            deliveries(store).change(row.id, retry_at=0.0)


def take_bells(store: Store) -> list[Notice]:
    """Mark the notices that wait for the bell as delivered, and return them. Ring once if there are any."""
    if not deliveries(store).pending_to(BELL.key):
        return []
    with store.transaction():
        rows = deliveries(store).pending_to(BELL.key)
        for row in rows:
            record_arrival(store, row, "rung in a terminal", time.time())
    return [notices(store).get(row.notice) for row in rows]


def record_arrival(store: Store, row: Delivery, answer: str, now: float) -> None:
    with store.transaction():
        deliveries(store).change(row.id, state=State.DELIVERED, answer=answer, delivered=now)
        _audit(store, AuditKind.NOTICE_DELIVERED, DAEMON, row, answer)
        store.resolve(ALERT, row.destination)


def set_aside(store: Store, row: Delivery, reason: str) -> None:
    """Give up on a delivery, and raise an alert that says how to send it again."""
    text = f'The notice "{notices(store).get(row.notice).title}" did not reach {row.label}: {reason}'
    advice = f"Correct [notify] in your config, then run `forge-tui notify resend {row.id}`."
    with store.transaction():
        deliveries(store).change(row.id, state=State.FAILED, answer=reason)
        _audit(store, AuditKind.NOTICE_FAILED, DAEMON, row, reason)
        store.alert(Alert(ALERT, row.destination, text, detail=advice))


def _audit(store: Store, kind: AuditKind, actor: str, row: Delivery, outcome: str) -> None:
    notice = notices(store).get(row.notice)
    task, text = store.tasks.lookup(notice.task_id), f'"{notice.title}" to {row.label}: {outcome}'
    store.audit.record(kind, actor, text, task, notice=str(row.notice), delivery=str(row.id))


def _line(text: str) -> str:
    return one_line(mask(clean(text)), 160)
