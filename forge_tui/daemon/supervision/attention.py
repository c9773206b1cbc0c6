"""What a running role needs: nothing, a wake-up, or a person. Pure, so that time can be told to it."""

from dataclasses import dataclass

from forge_tui.agents.state import Activity, Verdict
from forge_tui.clock import back_off, iso, span
from forge_tui.config.project import Supervision
from forge_tui.daemon.supervision.concerns import Concern
from forge_tui.daemon.supervision.keyboard import REMINDER, WAKE_UP
from forge_tui.pipeline.seat import RoleState, Seat


@dataclass(frozen=True)
class Situation:
    seat: Seat
    verdict: Verdict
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


@dataclass(frozen=True)
class Need:
    state: RoleState
    concern: Concern | None = None
    line: str | None = None
    """What to type."""


def assess(it: Situation, limits: Supervision) -> Need:
    name, verdict = it.seat.name, it.verdict
    if verdict.state is Activity.BLOCKED:
        return Need(
            RoleState.BLOCKED, Concern("dialog", f"{name} waits for an answer in its pane", verdict.excerpt)
        )
    if verdict.state is Activity.LIMITED:
        return _limited(it, limits)
    if (it.holding or verdict.state is Activity.WORKING) and it.quiet >= limits.stuck_after:
        text = f"{name} has made no progress for {span(limits.stuck_after)}"
        line = _at_rest(it, limits).line if verdict.state is Activity.IDLE and it.has_mail else None
        return Need(RoleState.STUCK, Concern("stuck", text, verdict.excerpt), line)
    if verdict.state is Activity.WORKING:
        return Need(RoleState.WORKING, _deaf(it, limits))
    if verdict.state is Activity.IDLE:
        return _at_rest(it, limits)
    if it.steady < limits.unknown_after:
        return Need(
            RoleState.STARTING if it.seat.state is RoleState.STARTING and it.steady < 5 else RoleState.UNKNOWN
        )
    return Need(
        RoleState.UNKNOWN,
        Concern("unknown", f"{name} shows a screen that is not recognised", verdict.excerpt),
    )


def _limited(it: Situation, limits: Supervision) -> Need:
    resets = it.seat.resets_at or it.verdict.resets_at
    then = "it resumes by itself" if limits.auto_resume and resets else "resume it in its pane"
    text = f"{it.seat.name} has hit a usage limit{f' until {iso(resets)}' if resets else ''}; {then}"
    over = limits.auto_resume and resets is not None and it.wall >= resets
    due = over and (it.holding or it.has_mail) and _wake_due(it, limits)
    return Need(RoleState.LIMITED, Concern("limited", text, it.verdict.excerpt), WAKE_UP if due else None)


def _at_rest(it: Situation, limits: Supervision) -> Need:
    name, excerpt = it.seat.name, it.verdict.excerpt
    overdue = min(it.steady, it.since_wake, it.quiet) >= limits.remind_after
    if it.person or not (it.has_mail or it.holding):
        return Need(RoleState.IDLE)
    if it.verdict.draft:
        text = f"{name} has work, but a half-typed line in its pane keeps it from being woken"
        return Need(RoleState.IDLE, Concern("draft", text, excerpt) if overdue else None)
    if it.has_mail:
        return Need(RoleState.IDLE, _deaf(it, limits), WAKE_UP if _wake_due(it, limits) else None)
    if overdue and it.reminded:
        return Need(RoleState.IDLE, Concern("idle", f"{name} is idle but still holds its item", excerpt))
    return Need(RoleState.IDLE, line=REMINDER if overdue else None)


def _wake_due(it: Situation, limits: Supervision) -> bool:
    wakes = it.seat.wakes
    return not it.person and (not wakes or it.since_wake >= back_off(wakes, limits.wake_retry, 1800))


def _deaf(it: Situation, limits: Supervision) -> Concern | None:
    tries, wakes = limits.wake_tries, it.seat.wakes
    if it.has_mail and (wakes > tries or (wakes == tries and it.since_wake >= limits.wake_retry)):
        return Concern("deaf", f"{it.seat.name} does not take its mail, though woken {tries} times")
    return None
