"""Watching one running role."""

import math
import time
from dataclasses import replace

from forge_tui.agents.state import Activity
from forge_tui.config.project import Supervision
from forge_tui.daemon import post
from forge_tui.daemon.supervision import concerns
from forge_tui.daemon.supervision.attention import Need, Situation, assess
from forge_tui.daemon.supervision.keyboard import REMINDER, Keyboard, Sight, holds_our_line, person_at
from forge_tui.pipeline.gate import QUESTION
from forge_tui.pipeline.letter import Holding
from forge_tui.pipeline.seat import RoleState, Seat
from forge_tui.store.audit import DAEMON
from forge_tui.store.store import Store
from forge_tui.tmux.client import Pane

_LOOK_ANYWAY = 5.0


class Watch:
    """The timers of one launch. `now` is always the awake clock's."""

    def __init__(self, store: Store, now: float) -> None:
        self._store = store
        self.sight: Sight | None = None
        self._looked = self._woken = -math.inf
        self._steady = self._progressed = now
        self._reminded: int | None = None
        self._held: int | None = None

    def observe(self, keyboard: Keyboard, seat: Seat, pane: Pane, limits: Supervision, now: float) -> Need:
        sight = self._look(keyboard, seat, pane, now)
        has_mail, holding = self._work(seat, now)
        verdict = replace(sight.verdict, draft=False) if holds_our_line(seat, sight) else sight.verdict
        situation = Situation(
            seat=seat,
            verdict=verdict,
            has_mail=has_mail,
            holding=holding,
            person=person_at(seat, pane),
            wall=time.time(),
            steady=now - self._steady,
            quiet=now - self._progressed,
            since_wake=now - self._woken,
            reminded=self._reminded == self._held,
        )
        need = assess(situation, limits)
        self._publish(seat, need, sight)
        return need

    def wake(self, keyboard: Keyboard, role: str, line: str, now: float) -> None:
        sent = keyboard.submit(role, line)
        self.sight = None
        if not sent:
            return
        self._woken = now
        with self._store.transaction():
            seat = self._store.seats.find("name = ?", role)[0]
            if line == REMINDER:
                self._reminded = self._held
            elif self._work(seat, now)[0] or seat.state is RoleState.LIMITED:
                self._store.seats.change(seat.id, wakes=seat.wakes + 1)
            self._store.audit.record("reminded" if line == REMINDER else "woken", DAEMON, role, role=role)

    def _look(self, keyboard: Keyboard, seat: Seat, pane: Pane, now: float) -> Sight:
        old = self.sight
        stirred = time.time() - max(pane.activity, seat.hook_time) < _LOOK_ANYWAY
        if old and not stirred and now - self._looked < _LOOK_ANYWAY:
            return old
        sight = self.sight = keyboard.look(seat, pane)
        self._looked = now
        if old is None or old.verdict.state is not sight.verdict.state:
            self._steady = now
        at_a_stop = sight.verdict.state in (Activity.BLOCKED, Activity.LIMITED)
        if old is None or old.mark != sight.mark or at_a_stop:
            self._progressed = now
        return sight

    def _work(self, seat: Seat, now: float) -> tuple[bool, bool]:
        """Whether it has mail to take, and whether it ought to be working on what it holds."""
        store, held = self._store, self._store.assignment(seat.name)
        identity = held.id if held else None
        if identity != self._held:
            self._held, self._progressed = identity, now
        if held is None:
            return bool(post.offered(store, seat.name)), False
        on_hold = post.on_hold(store, store.tasks.get(held.task) if held.task else None)
        asking = any(gate.kind == QUESTION and gate.role == seat.name for gate in store.pending_gates())
        if on_hold or asking:
            self._progressed = now
        has_mail = not on_hold and (held.unread or held.state is Holding.SUSPENDED)
        return has_mail, held.state is Holding.OPEN and not (on_hold or asking)

    def _publish(self, seat: Seat, need: Need, sight: Sight) -> None:
        store, verdict = self._store, sight.verdict
        reason = need.concern.text if need.state is RoleState.STUCK and need.concern else verdict.reason
        excerpt = need.concern.detail if need.concern else ""
        resets_at = (seat.resets_at or verdict.resets_at) if need.state is RoleState.LIMITED else None
        if (need.state, reason, excerpt, resets_at) != (
            seat.state,
            seat.reason,
            seat.excerpt,
            seat.resets_at,
        ):
            with store.transaction():
                current = store.seats.get(seat.id)
                if current.pid != seat.pid or current.halted or current.relaunch:
                    return
                since = seat.since if need.state is seat.state else time.time()
                store.seats.change(
                    seat.id,
                    state=need.state,
                    reason=reason,
                    excerpt=excerpt,
                    since=since,
                    resets_at=resets_at,
                )
        concerns.voice(store, seat.name, need.concern)
