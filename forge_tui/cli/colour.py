"""Colours the command line's own words, on a terminal that wants colour."""

import os
import sys
from collections.abc import Iterable
from enum import StrEnum

from forge_tui.text import clean


class Tone(StrEnum):
    """Each value is a style of rich."""

    GOOD = "green"
    BAD = "bold red"
    WAITING = "yellow"
    BUSY = "cyan"
    QUIET = "dim"
    HEADING = "bold"


_STATES = {
    Tone.GOOD: "ok passed done approved delivered",
    Tone.BAD: "error failed dead stuck rejected",
    Tone.WAITING: "warning blocked limited waiting paused pending unmeasured preexisting",
    Tone.BUSY: "working active checking starting",
    Tone.QUIET: "skipped stopped cancelled",
}
_TONES = {state: tone for tone, states in _STATES.items() for state in states.split()}


class Painted(str):
    """Clean text, whose only escapes are ours. Any other text is cleaned when it is printed."""

    __slots__ = ()


def wanted() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    forced = os.environ.get("FORCE_COLOR", "") not in ("", "0")
    return forced or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")


def safe(text: str) -> Painted:
    return text if isinstance(text, Painted) else Painted(clean(text))


def paint(text: str, tone: Tone | None) -> Painted:
    if tone is None or not wanted():
        return safe(text)
    from rich.style import Style

    return Painted(Style.parse(tone).render(clean(text)))


def state(name: str) -> Painted:
    """Colour the name of a state or a status by what it means."""
    return paint(name, _TONES.get(name.strip()))


def joined(parts: Iterable[str], between: str = "") -> Painted:
    """Join the parts that are not empty, and keep their colours."""
    return Painted(between.join(safe(part) for part in parts if part))
