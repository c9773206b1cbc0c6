"""Decides what an agent is doing, from its hooks, its process and its screen. Idle must be proved."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from forge_tui.agents.backend import Backend
from forge_tui.agents.definition import Patterns
from forge_tui.agents.dialogs import DIALOGS, QUESTION
from forge_tui.agents.limits import find_notice
from forge_tui.agents.prompt import LivePrompt, find_prompt, quoted
from forge_tui.agents.screen import read_lines
from forge_tui.agents.vitals import Vitals, read_vitals
from forge_tui.text import one_line

_TAIL = 12
_ABOVE_PROMPT = 6
_START_UP = 60.0
"""Seconds after which `started` is no longer required: a display setting may hide it for good."""
_HOOK_TRUST = 3.0
"""Seconds for which a hook outweighs a bundled CLI's idle screen. Esc ends a turn without any hook."""
_INTERRUPT_HINT = re.compile(r"(?i)\b(esc|ctrl.c) to (interrupt|stop)\b")
_TICKING = re.compile(
    r"[\u2800-\u28ff✻✶✢✳✽✦·•◦●○◉◎◐◓◑◒∙⏺⬝■▪▫*|/\\…. -]"
    r"|(?<!\d)\d++(?:(?:\.\d+)? ?(?:ms|s|m|h|sec(?:ond)?s?|min(?:ute)?s?)\b|[hm](?=\d)|:\d\d(?::\d\d)?)"
)
_COUNTER = re.compile(r"(?<![\d.,])[\d.,]+k? tokens", re.IGNORECASE)


class Activity(StrEnum):
    IDLE = "idle"
    WORKING = "working"
    BLOCKED = "blocked"
    LIMITED = "limited"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Observation:
    screen: Sequence[str]
    """A styled capture, one string a row."""
    title: str
    cursor: tuple[int, int]
    """Column and row, from 0."""
    pid: int
    hook: str | None
    """The last hook event of this launch."""
    hook_age: float
    env: Mapping[str, str]
    now: float


@dataclass(frozen=True)
class StateReading:
    state: Activity
    reason: str
    excerpt: str = ""
    draft: bool = False
    """A half-typed line is in the input box."""
    resets_at: float | None = None
    """Read against `now`, so keep the first one of an incident: "in 2h" stays on screen as it is."""
    ready: bool = False
    """An empty input box is showing and nothing is running, so typing is safe."""
    typed: str = ""
    """The half-typed line itself, which tells a wake-up whose Enter got lost from a person's draft."""
    resumes_itself: bool = False
    """It is limited, and its CLI will go on at the reset without being woken."""
    rule: str = ""
    """The backend's pattern that decided, if one did. It is shown only to someone who asks."""


@dataclass(frozen=True)
class _Sign:
    state: Activity
    reason: str
    rule: str = ""


def decide_state(backend: Backend, evidence: Observation) -> StateReading:
    lines = read_lines(evidence.screen)
    texts = [line.text for line in lines]
    prompt = find_prompt(backend.signs, lines, evidence.cursor)
    vitals = read_vitals(backend, evidence.pid, evidence.env)
    sign = (
        _from_process(vitals)
        or _from_screen(backend, evidence.title, texts, prompt)
        or _from_reports(backend, evidence, vitals, prompt)
        or _starting(backend, evidence.now, vitals, texts)
        or _at_rest(texts, prompt)
    )
    state = sign.state
    typed = prompt.typed if prompt else ""
    ready = state is Activity.IDLE and not typed
    verdict = StateReading(
        state, sign.reason, _excerpt(texts), bool(typed), ready=ready, typed=typed, rule=sign.rule
    )
    if state is Activity.WORKING or vitals.suspended:
        return verdict
    if prompt:
        recent = texts[max(0, prompt.index - _ABOVE_PROMPT) : prompt.index] + texts[prompt.end :]
    else:
        recent = texts[-_ABOVE_PROMPT:]
    if not (found := find_notice(backend.signs, recent)):
        return verdict
    from forge_tui.agents.reset_time import reset_time

    notice, rule = found
    resets_at = reset_time(notice, evidence.now, evidence.env.get("TZ", ""))
    if state is Activity.BLOCKED:
        # Waiting does not close a dialog, so it still needs a person.
        return replace(verdict, resets_at=resets_at)
    itself = _resumes_itself(backend, texts, prompt)
    verdict = replace(
        verdict, state=Activity.LIMITED, reason="the screen shows a usage-limit notice", rule=rule
    )
    return replace(verdict, resets_at=resets_at, resumes_itself=itself)


def progress_mark(backend: Backend, screen: Sequence[str]) -> str:
    """A digest of the screen that spinners and ticking timers leave unchanged."""
    kept = []
    for line in read_lines(screen):
        # A bundled CLI's busy line and its tips change by themselves. A custom one's may count real steps.
        busy = backend.bundled and (_first(backend.signs.working, [line.text]) or " Tip: " in line.text)
        kept.append("".join(_COUNTER.findall(line.text)) if busy else _TICKING.sub("", line.text))
    return hashlib.sha256("".join(kept).encode()).hexdigest()[:16]


def _from_process(vitals: Vitals) -> _Sign | None:
    if vitals.suspended:
        return _Sign(Activity.UNKNOWN, "its process is suspended")
    if vitals.status == "waiting":
        return _Sign(Activity.BLOCKED, "its status file says waiting")
    return None


def _from_screen(backend: Backend, title: str, texts: list[str], prompt: LivePrompt | None) -> _Sign | None:
    signs = backend.signs
    if found := _first(signs.blocked_title, [title]):
        return _Sign(Activity.BLOCKED, "its title asks for an answer", quoted("blocked_title", found.re))
    # What stands above a live prompt is transcript: an old dialog there has been answered.
    live = texts[prompt.end :] if prompt else texts[-_TAIL:]
    if _resumes_itself(backend, texts, prompt):
        # That footer offers a key to cancel, as a dialog does.
        live = []
    busy = _busy_lines(texts, prompt)
    working = _first(signs.working, busy)
    if working and not prompt and not backend.bundled:
        # In a scrolling CLI the newer line wins.
        live = _after(working.re, live)
        if len(live) > 1 and QUESTION.search(live[-1]):
            working = None
    if found := _first(signs.blocked, live):
        return _Sign(Activity.BLOCKED, "a dialog waits for an answer", quoted("blocked", found.re))
    if found := _first(DIALOGS, live):
        return _Sign(Activity.BLOCKED, f'the screen looks like a dialog: "{one_line(found[0], 60)}"')
    if working and (prompt or not find_notice(signs, _after(working.re, busy))):
        return _Sign(Activity.WORKING, "its screen shows work going on", quoted("working", working.re))
    if found := _first(signs.working_title, [title]):
        return _Sign(Activity.WORKING, "its title shows work going on", quoted("working_title", found.re))
    return None


def _resumes_itself(backend: Backend, texts: list[str], prompt: LivePrompt | None) -> bool:
    return bool(prompt and _first(backend.signs.resumes_itself, texts[prompt.end :]))


def _after(pattern: re.Pattern[str], texts: list[str]) -> list[str]:
    """The lines from the last that matches on."""
    return texts[max((n for n, text in enumerate(texts) if pattern.search(text)), default=0) :]


def _busy_lines(texts: list[str], prompt: LivePrompt | None) -> list[str]:
    if not prompt:
        return texts[-_TAIL:]
    above = texts[max(0, prompt.index - _ABOVE_PROMPT) : prompt.index]
    if not prompt.redrawn:
        above = [text for text in above[-1:] if _INTERRUPT_HINT.search(text)]
    return above + texts[prompt.end - 1 :]


def _from_reports(
    backend: Backend, evidence: Observation, vitals: Vitals, prompt: LivePrompt | None
) -> _Sign | None:
    if vitals.status == "busy":
        return _Sign(Activity.WORKING, "its status file says busy")
    if evidence.hook not in (Activity.WORKING, Activity.BLOCKED):
        return None
    if prompt and backend.bundled and evidence.hook_age > _HOOK_TRUST:
        return None
    return _Sign(Activity(evidence.hook), f"its last hook said {evidence.hook}")


def _starting(backend: Backend, now: float, vitals: Vitals, texts: list[str]) -> _Sign | None:
    """Some CLIs show their input box for a moment before a start-up dialog, where Enter would answer it."""
    young = vitals.born is None or now - vitals.born < _START_UP
    if young and backend.signs.started and not _first(backend.signs.started, texts):
        return _Sign(
            Activity.UNKNOWN, "it is starting", f"not yet {quoted('started', backend.signs.started[0])}"
        )
    return None


def _at_rest(texts: list[str], prompt: LivePrompt | None) -> _Sign:
    if prompt:
        return _Sign(
            Activity.IDLE, prompt.reason + (", with a half-typed line" if prompt.typed else ""), prompt.rule
        )
    if texts and QUESTION.search(texts[-1]):
        return _Sign(Activity.BLOCKED, "the screen ends in a question")
    return _Sign(
        Activity.UNKNOWN, "its screen shows neither a prompt nor work" if texts else "the screen is empty"
    )


def _first(patterns: Patterns, texts: Sequence[str]) -> re.Match[str] | None:
    joined = "\n".join(texts)
    return next(filter(None, (pattern.search(joined) for pattern in patterns)), None)


def _excerpt(texts: Sequence[str]) -> str:
    words = [one_line(re.sub("[─-▟]+", " ", text), 160) for text in texts]
    return "\n".join([text for text in words if text][-_TAIL:])
