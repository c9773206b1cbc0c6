"""Decides what a running role needs: nothing, a wake-up or a person. It reads no clock and does no I/O."""

from dataclasses import dataclass, replace

from forge_tui.agents.state import Activity, StateReading
from forge_tui.clock import back_off, iso, span
from forge_tui.config.project import Supervision
from forge_tui.pipeline.seat import RoleState, Seat
from forge_tui.seats.keyboard import REMINDER, WAKE_UP
from forge_tui.seats.role_alerts import RoleAlert

_STARTING = 5.0


@dataclass(frozen=True)
class Situation:
    seat: Seat
    verdict: StateReading
    has_mail: bool
    """It could take something, or has an answer to read."""
    holding: bool
    """It holds an item and nothing excuses it from working: no question, pause or budget."""
    person: bool
    wall: float
    steady: float
    """Seconds awake since the verdict's state last changed."""
    quiet: float
    """Seconds awake since it last made progress."""
    since_wake: float
    reminded: bool
    limited_by: Seat | None
    """The seat, maybe this one, whose usage-limit notice holds up the account."""


@dataclass(frozen=True)
class NextStep:
    state: RoleState
    concern: RoleAlert | None = None
    line: str | None = None
    """What to type."""
    reason: str = ""
    """Why it is in that state, when the verdict is not the whole of it."""
    resets_at: float | None = None


def assess(it: Situation, limits: Supervision) -> NextStep:
    name, verdict = it.seat.name, it.verdict
    if verdict.state is Activity.BLOCKED:
        concern = RoleAlert("dialog", f"{name} waits for an answer in its pane", verdict.excerpt)
        return NextStep(RoleState.BLOCKED, concern, resets_at=verdict.resets_at)
    if it.limited_by and verdict.state in (Activity.LIMITED, Activity.IDLE):
        return _limited(it, it.limited_by, limits)
    if verdict.state is Activity.WORKING:
        need = NextStep(RoleState.WORKING, _deaf(it, limits))
    else:
        need = _at_rest(it, limits) if verdict.state is Activity.IDLE else _unknown(it, limits)
    if (it.holding or verdict.state is Activity.WORKING) and it.quiet >= limits.stuck_after:
        text = f"{name} has made no progress for {span(limits.stuck_after)}"
        concern = need.concern or RoleAlert("stuck", text, verdict.excerpt)
        return replace(need, state=RoleState.STUCK, concern=concern, reason=f"{text}; {verdict.reason}")
    return need


def _unknown(it: Situation, limits: Supervision) -> NextStep:
    if it.steady >= limits.unknown_after:
        text = f"{it.seat.name} is in a state that is not recognised: {it.verdict.reason}"
        return NextStep(RoleState.UNKNOWN, RoleAlert("unknown", text, it.verdict.excerpt))
    starting = it.seat.state is RoleState.STARTING and (it.steady < _STARTING or not it.verdict.excerpt)
    return NextStep(RoleState.STARTING if starting else RoleState.UNKNOWN)


def _limited(it: Situation, first: Seat, limits: Supervision) -> NextStep:
    own = it.seat.limit if it.verdict.state is Activity.LIMITED else first.limit
    resets = own.resets_at if own else None
    if first.name != it.seat.name:
        return NextStep(
            RoleState.LIMITED, reason=f"it shares the usage limit of {first.name}", resets_at=resets
        )
    when = f", which {'reset' if it.wall >= resets else 'resets'} at {iso(resets)}" if resets else ""
    if not limits.auto_resume:
        then = f"auto_resume is off, so run `forge-tui role resume {first.name}`"
    else:
        then = "it resumes by itself" if resets else "it is tried again in an hour"
    concern = RoleAlert("limited", f"{first.name} has hit a usage limit{when}; {then}", it.verdict.excerpt)
    return NextStep(RoleState.LIMITED, concern, resets_at=resets)


def _at_rest(it: Situation, limits: Supervision) -> NextStep:
    name, excerpt = it.seat.name, it.verdict.excerpt
    overdue = min(it.steady, it.since_wake, it.quiet) >= limits.remind_after
    if not (it.has_mail or it.holding):
        return NextStep(RoleState.IDLE)
    if it.person or it.verdict.draft:
        cause = (
            "a half-typed line is in its pane; send or clear that line"
            if it.verdict.draft
            else "somebody has its keyboard; leave its pane to let it start"
        )
        concern = RoleAlert("draft", f"{name} has work, but is not woken while {cause}", excerpt)
        return NextStep(RoleState.IDLE, concern if overdue else None)
    if it.has_mail:
        return NextStep(RoleState.IDLE, _deaf(it, limits), WAKE_UP if _wake_due(it, limits) else None)
    if overdue and it.reminded:
        return NextStep(
            RoleState.IDLE, RoleAlert("idle", f"{name} is idle but still holds its item", excerpt)
        )
    return NextStep(RoleState.IDLE, line=REMINDER if overdue else None)


def _wake_due(it: Situation, limits: Supervision) -> bool:
    return not it.seat.wakes or it.since_wake >= back_off(it.seat.wakes, limits.wake_retry, 1800)


def _deaf(it: Situation, limits: Supervision) -> RoleAlert | None:
    tries, wakes = limits.wake_tries, it.seat.wakes
    if it.has_mail and (wakes > tries or (wakes == tries and it.since_wake >= limits.wake_retry)):
        return RoleAlert("deaf", f"{it.seat.name} does not take its mail, though woken {tries} times")
    return None
