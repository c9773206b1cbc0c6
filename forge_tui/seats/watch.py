"""Watches one running role, and stores its state and its alert."""

import contextlib
import math
import time
from dataclasses import replace

from forge_tui.agents.state import Activity, StateReading
from forge_tui.config.project import Supervision
from forge_tui.engine import assignments
from forge_tui.masking import mask
from forge_tui.pipeline.mail import Holding
from forge_tui.pipeline.seat import RoleState, Seat, Wait
from forge_tui.projects import agent_cap
from forge_tui.seats import folder_trust, interrupts, role_alerts, usage_limits
from forge_tui.seats.assess import NextStep, Situation, assess
from forge_tui.seats.awake import AwakeClock
from forge_tui.seats.keyboard import REMINDER, Keyboard, PaneReading, person_at
from forge_tui.store import usage
from forge_tui.store.audit import DAEMON
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.store.store import Store
from forge_tui.tmux.client import Pane, TmuxError

_SETTLING = 4.0
"""A pane is looked at on every tick for this long after its last output or hook."""
_LOOK_BUSY, _LOOK_RESTING = 2.0, 60.0
_METER_EVERY = 2.0


class Watch:
    """Holds the timers and the last pane reading of one launch of a role."""

    def __init__(self, store: Store, clock: AwakeClock, pid: int | None) -> None:
        self._store, self._clock, self.pid = store, clock, pid
        self._interrupter = interrupts.Interrupter(store)
        self.sight: PaneReading | None = None
        self._looked = self._woken = self._metered = -math.inf
        self._steady = self._progressed = clock.patience
        self._held: int | None = None
        self._cancelled: float | None = None
        self._resting = False
        """It is idle with nothing to do, so no timer runs."""
        self._meter_until = clock.now

    def undisturbed(self, seat: Seat, pane: Pane) -> bool:
        """Whether looking can be skipped, provided that the store has not changed."""
        return self._resting and not self._look_due(seat, pane)

    def observe(
        self, keyboard: Keyboard, seat: Seat, pane: Pane, everyone: list[Seat], settings: Supervision
    ) -> NextStep:
        store, clock = self._store, self._clock
        owed = interrupts.owed(store, seat.name)
        sight = self._look(keyboard, seat, pane, afresh=bool(owed))
        folder_trust.follow(store, keyboard.backend, seat, sight)
        seat = self._follow_limit(seat, sight, settings)
        if sight.verdict.resumes_itself and not settings.auto_resume:
            self._cancel_own_resume(keyboard, seat, pane, sight)
        has_mail, holding = self._work(seat)
        if seat.wakes and not has_mail:
            seat = store.seats.change(seat.id, wakes=0)
        verdict = _discounted(seat, sight)
        holders = usage_limits.holders(
            [seat, *(other for other in everyone if other.id != seat.id)], seat.account
        )
        if holders and verdict.state is not Activity.WORKING:
            self._progressed = clock.patience
        situation = Situation(
            seat=seat,
            verdict=verdict,
            has_mail=has_mail,
            holding=holding,
            person=person_at(seat, pane),
            wall=clock.wall,
            steady=clock.patience - self._steady,
            quiet=clock.patience - self._progressed,
            since_wake=clock.now - self._woken,
            reminded=seat.reminded == self._held and not sight.holds(REMINDER),
            limited_by=next(iter(holders), None),
        )
        need = assess(situation, settings)
        if overrun := self._interrupter.step(keyboard, seat, pane, owed, verdict, clock.now):
            need = replace(need, concern=overrun)
        self._resting = need.state is RoleState.IDLE and not (has_mail or holding or seat.called)
        if self._held or verdict.state is Activity.WORKING:
            self._meter_until = clock.now + _SETTLING
        self._publish(seat, need, verdict)
        return need

    def meter_due(self) -> bool:
        """True every couple of seconds while the role may be spending, and once more after that."""
        now = self._clock.now
        due = self._metered < self._meter_until and now - self._metered >= _METER_EVERY
        self._metered = now if due else self._metered
        return due

    def wake(self, keyboard: Keyboard, seat: Seat, line: str, task: int | None) -> None:
        store = self._store
        try:
            if before := keyboard.offer(seat, line):
                # Counted before Enter, because the role may take its mail before anything else is done here.
                self._count(seat, line, task)
                if keyboard.enter(seat, line, before):
                    kind = AuditKind.REMINDED if line == REMINDER else AuditKind.WOKEN
                    store.audit.record(kind, DAEMON, seat.name, role=seat.name)
        except TmuxError:
            # The pane or the server has gone, and the next tick deals with that.
            pass
        self._looked = -math.inf

    def _count(self, seat: Seat, line: str, task: int | None) -> None:
        store, self._woken = self._store, self._clock.now
        with store.transaction():
            seat = store.seats.get(seat.id)
            limit = replace(seat.limit, wait=Wait.RETRIED) if seat.limit else None
            if line == REMINDER:
                store.seats.change(seat.id, limit=limit, reminded=self._held)
            else:
                store.seats.change(seat.id, limit=limit, wakes=seat.wakes + 1)
            usage.begin_turn(store, seat.name, time.time(), task)

    def _look_due(self, seat: Seat, pane: Pane) -> bool:
        stirred = self._clock.wall - max(pane.activity, seat.hook_time) < _SETTLING
        return stirred or self._clock.now - self._looked >= (_LOOK_RESTING if self._resting else _LOOK_BUSY)

    def _look(self, keyboard: Keyboard, seat: Seat, pane: Pane, *, afresh: bool) -> PaneReading:
        old, clock = self.sight, self._clock
        if old and not afresh and not self._look_due(seat, pane):
            sight = old
        else:
            sight, self._looked = keyboard.look(seat, pane), clock.now
        if old is None or old.verdict.state is not sight.verdict.state:
            self._steady, self._metered = clock.patience, -math.inf
        elif old.mark == sight.mark:
            # A spinner is no news, and must not cost a write on every tick.
            sight = replace(sight, verdict=replace(sight.verdict, excerpt=old.verdict.excerpt))
        if old is None or old.mark != sight.mark:
            self._progressed, self._meter_until = clock.patience, clock.now + _SETTLING
        if sight.verdict.state is Activity.BLOCKED:
            self._progressed = clock.patience
        self.sight = sight
        return sight

    def _follow_limit(self, seat: Seat, sight: PaneReading, settings: Supervision) -> Seat:
        store, wall = self._store, self._clock.wall
        if usage_limits.follow(seat.limit, sight, wall) != seat.limit:
            with store.transaction():
                limit = usage_limits.follow(store.seats.get(seat.id).limit, sight, wall)
                seat = store.seats.change(seat.id, limit=limit)
        if settings.auto_resume and usage_limits.is_over(seat.limit, wall):
            usage_limits.lift(store, seat)
            store.audit.record(
                AuditKind.ROLE_RESUMED, DAEMON, f"{seat.name}: the wait is over", role=seat.name
            )
            seat = store.seats.get(seat.id)
        return seat

    def _cancel_own_resume(self, keyboard: Keyboard, seat: Seat, pane: Pane, sight: PaneReading) -> None:
        """Keep the CLI from going on by itself. Once for each limit: a second Esc would open a menu."""
        if (
            seat.limit
            and seat.limit.seen != self._cancelled
            and not (sight.verdict.draft or person_at(seat, pane))
        ):
            self._cancelled = seat.limit.seen
            keyboard.client.keys(pane.id, *keyboard.backend.interrupt_keys)

    def _work(self, seat: Seat) -> tuple[bool, bool]:
        """Whether it has mail to take, and whether it ought to be working on what it holds."""
        store, held = self._store, self._store.assignment(seat.name)
        identity = held.id if held else None
        if identity != self._held:
            self._held, self._progressed, self._metered = identity, self._clock.patience, -math.inf
        if held is None:
            offered = bool(assignments.offered(store, seat.name, 1))
            return offered and not agent_cap.must_stay_asleep(store, seat), False
        on_hold = assignments.on_hold(store, store.tasks.get(held.task) if held.task else None)
        on_hold = on_hold or agent_cap.must_stay_asleep(store, seat)
        asking = any(gate.traits.is_question and gate.role == seat.name for gate in store.pending_gates())
        # Its own checks have a time-out, and their wait in the queue is not its doing.
        if on_hold or asking or (held.task and store.values.progress(held.task).get()):
            self._progressed = self._clock.patience
        has_mail = not on_hold and (held.unread or held.state is Holding.SUSPENDED)
        return has_mail, held.state is Holding.OPEN and not (on_hold or asking)

    def _publish(self, seat: Seat, need: NextStep, verdict: StateReading) -> None:
        store, concern = self._store, need.concern
        concern = concern and replace(concern, detail=mask(concern.detail))
        reason, excerpt = mask(need.reason or verdict.reason), concern.detail if concern else ""
        shown = replace(seat, state=need.state, reason=reason, excerpt=excerpt, resets_at=need.resets_at)
        shown = replace(shown, rule=verdict.rule)
        if need.state is RoleState.BLOCKED is seat.state and seat.resets_at:
            # "In 2h" stays on the screen as it is, so its first reading stands.
            shown = replace(shown, resets_at=seat.resets_at)
        with store.transaction() if shown != seat else contextlib.nullcontext():
            current = store.seats.get(seat.id)
            if current.pid != seat.pid or current.halted or current.relaunch:
                return
            if shown != seat:
                since = seat.since if need.state is seat.state else time.time()
                fields = {"reason": reason, "excerpt": excerpt, "resets_at": shown.resets_at}
                store.seats.change(seat.id, state=need.state, since=since, rule=shown.rule, **fields)
            role_alerts.set_alert(store, seat.name, concern)


def _discounted(seat: Seat, sight: PaneReading) -> StateReading:
    """Return the pane's state, ignoring a draft that we typed and a usage-limit notice that is old."""
    verdict = replace(sight.verdict, draft=False, ready=True) if sight.our_line else sight.verdict
    if verdict.state is Activity.LIMITED and not (seat.limit and seat.limit.wait is Wait.HOLDING):
        state = Activity.IDLE if verdict.ready or verdict.draft else Activity.UNKNOWN
        return replace(verdict, state=state, reason="the usage-limit notice on its screen is an old one")
    return verdict
