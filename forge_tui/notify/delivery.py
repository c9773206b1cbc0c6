"""Sends the outbox's notices. Each destination has its own thread, so one that hangs delays no other."""

import threading
import time
from collections.abc import Callable

from forge_tui.clock import back_off
from forge_tui.errors import ForgeError
from forge_tui.notify import outbox, sending
from forge_tui.notify.notice import Delivery, Notice, Receipt, State
from forge_tui.notify.targets import BELL, Destination, Targets
from forge_tui.pipeline.alert import Alert
from forge_tui.store.store import Store

MOST_ATTEMPTS = 30

_FIRST_WAIT = 5.0
_LONGEST_WAIT = 3600.0
_CONFIG = "config"


class DeliveryWorker:
    def __init__(
        self,
        store: Store,
        targets: Callable[[], Targets],
        deadline: float = sending.DEADLINE,
        send: Callable[[Destination, Notice, float], Receipt] | None = None,
    ) -> None:
        self._send = send or sending.send
        self._store, self._targets, self._deadline = store, targets, deadline
        self._rows = outbox.deliveries(store)
        self._lanes: dict[str, threading.Thread] = {}

    def deliver_due(self, now: float) -> None:
        """Start what is due, and return at once. Call it from one thread, on each change and on a timer."""
        # Asked before the rows are read: a lane that ends in between would leave stale ones.
        self._lanes = {key: lane for key, lane in self._lanes.items() if lane.is_alive()}
        due: dict[str, list[Delivery]] = {}
        for row in self._rows.due(now, except_to=BELL.key):
            if row.destination not in self._lanes:
                due.setdefault(row.destination, []).append(row)
        if not due or (places := self._destinations()) is None:
            return
        for key, rows in due.items():
            if key not in places:
                for row in rows:
                    outbox.set_aside(self._store, row, "the target was removed from the config")
                continue
            lane = threading.Thread(
                target=self._work, args=(places[key], rows, now), name="delivery", daemon=True
            )
            self._lanes[key] = lane
            lane.start()

    def wait(self, timeout: float) -> bool:
        """Let sends under way finish; False if some still run. Leaving them behind loses nothing."""
        deadline = time.monotonic() + timeout
        for lane in self._lanes.values():
            lane.join(max(0.0, deadline - time.monotonic()))
        return not any(lane.is_alive() for lane in self._lanes.values())

    def _destinations(self) -> dict[str, Destination] | None:
        try:
            targets = self._targets()
        except ForgeError as error:
            # A typo in the config is not the removal of every target.
            self._store.alert(Alert(outbox.ALERT, _CONFIG, f"Notices wait for the config: {error}"))
            return None
        self._store.resolve(outbox.ALERT, _CONFIG)
        return targets.destinations

    def _work(self, place: Destination, rows: list[Delivery], now: float) -> None:
        began = time.monotonic()
        for row in rows:
            self._attempt(place, row.id, lambda: now + time.monotonic() - began)

    def _attempt(self, place: Destination, identity: int, clock: Callable[[], float]) -> None:
        # Counted before the send, so that an attempt that a crash cuts short backs off too.
        with self._store.transaction():
            row = self._rows.get(identity)
            if row.state is not State.PENDING:
                return
            pause = back_off(row.attempts + 1, _FIRST_WAIT, _LONGEST_WAIT)
            row = self._rows.change(identity, attempts=row.attempts + 1, retry_at=clock() + pause)
        receipt = self._send(place, outbox.notices(self._store).get(row.notice), self._deadline)
        with self._store.transaction():
            if receipt.arrived:
                outbox.record_arrival(self._store, row, receipt.answer, clock())
            elif self._rows.get(identity) != row:
                return  # The operator resent it meanwhile, and that fresh start stands.
            elif receipt.permanent:
                outbox.set_aside(self._store, row, receipt.answer)
            elif row.attempts >= MOST_ATTEMPTS:
                outbox.set_aside(self._store, row, f"gave up after {row.attempts} attempts: {receipt.answer}")
            else:
                self._rows.change(identity, answer=receipt.answer, retry_at=clock() + pause)
