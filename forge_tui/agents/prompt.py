"""Finds the live prompt on a screen, which is where typed text would go."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from forge_tui.agents.backend import Signs
from forge_tui.agents.definition import Patterns
from forge_tui.agents.screen import ScreenLine

_UNDER_PROMPT = 3
_UNDER_BOX = 5
_LONGEST_PROMPT = 300
_RULE = re.compile(r"^\s*[╭╰┌└+]?[─━═▀▄╌=_-]{8,}")
_FOOTER = re.compile(
    r"(?i) [·•|│] |\? (for )?(help|shortcuts)|\b(ctrl|shift|alt)[+-]|/help\b|\d%"
    r"|\b(model|mode|tokens|context|status|branch)\b[:=]|\d[km]? tokens\b|^\s*\[.*\]$|^\s*-- .* --$"
)
_TYPED = re.compile(r"^[\s│┃]*[>❯›] (.*)")


@dataclass(frozen=True)
class LivePrompt:
    index: int
    """Its first line, among the non-blank ones."""
    end: int
    """The first line under what is typed."""
    typed: str
    """What is in it and has not been submitted."""
    redrawn: bool
    """The CLI repaints its screen, so that a spinner above the prompt is live and not history."""
    reason: str
    rule: str = ""


def quoted(key: str, pattern: re.Pattern[str]) -> str:
    """Returns a pattern as it stands in the backend's file."""
    return f"{key} = '{pattern.pattern}'"


def find_prompt(signs: Signs, lines: Sequence[ScreenLine], cursor: tuple[int, int]) -> LivePrompt | None:
    return _input_box(signs, lines) or _line_prompt(signs, lines, cursor)


def _input_box(signs: Signs, lines: Sequence[ScreenLine]) -> LivePrompt | None:
    text = "\n".join(line.text for line in lines)
    boxes = [box for pattern in signs.input_box for box in pattern.finditer(text)]
    box = max(boxes, key=lambda found: found.end(), default=None)
    if box is None or text.count("\n", box.end()) > _UNDER_BOX:
        return None
    top, first, last = (text.count("\n", 0, at) for at in (box.start(), *box.span("text")))
    shown, typed = (
        _words(source[slice(*box.span("text"))]) for source in (text, "\n".join(line.solid for line in lines))
    )
    if edge := box.groupdict().get("edge"):
        # A box with only a bottom edge reaches up to the first blank row, and a sidebar may stand beside it.
        inside = [n for n in range(first, last + 1) if lines[last].row - lines[n].row == last - n]
        top = inside[0]
        shown = _words(" ".join(lines[n].text[: len(edge)] for n in inside))
        typed = _words(" ".join(lines[n].solid[: len(edge)] for n in inside))
    # Some CLIs draw their own cursor over the first letter of a faint hint.
    hint = (len(shown) > 1 and typed == shown[0]) or _matching(signs.placeholder, shown)
    return LivePrompt(top, last + 1, "" if hint else typed, redrawn=True, reason="its input box is showing")


def _words(text: str) -> str:
    return " ".join(re.sub("[│┃]", " ", text).split())


def _line_prompt(signs: Signs, lines: Sequence[ScreenLine], cursor: tuple[int, int]) -> LivePrompt | None:
    column, row = cursor
    for index in reversed(range(max(0, len(lines) - 1 - _UNDER_PROMPT), len(lines))):
        line, below = lines[index], lines[index + 1 :]
        here = line.row == row
        if pattern := _matching(signs.idle, line.text):
            typed = _typed_at_loose_prompt(pattern, line, column) if here else _typed_above(lines, index, row)
        elif here and (length := prompt_length(signs.idle, line.text)):
            pattern, typed = _matching(signs.idle, line.text[:length]), line.solid[length:].strip()
        # Output under a prompt that the cursor has left means that the prompt is an old one.
        if pattern and (here or all(_is_footer(signs, under) for under in below)):
            framed = index > 0 and bool(_RULE.match(lines[index - 1].text))
            redrawn = framed or (here and bool(below))
            return LivePrompt(
                index, index + 1, typed, redrawn, "its prompt is showing", quoted("idle", pattern)
            )
    return None


def prompt_length(idle: Patterns, text: str) -> int:
    """How much of this line is a prompt with something typed after it; 0 when it is not one."""
    ends = range(1, min(len(text), _LONGEST_PROMPT))
    return next((end for end in ends if _matching(idle, text[:end])), 0)


def _typed_at_loose_prompt(pattern: re.Pattern[str], line: ScreenLine, column: int) -> str:
    """Find text typed at the prompt when the idle pattern, such as '^>', also matches such a line."""
    match = pattern.search(line.text)
    if match and match[0].rstrip().endswith(tuple(">❯›»$#%:")):
        return line.solid[match.end() : column].strip(" >")
    return ""


def _typed_above(lines: Sequence[ScreenLine], index: int, row: int) -> str:
    """Find text typed on an input line above the footer that the idle pattern matches."""
    typed = (_TYPED.match(line.solid) for line in lines[:index] if line.row == row)
    return next((match[1].strip(" │┃") for match in typed if match), "")


def _is_footer(signs: Signs, line: ScreenLine) -> bool:
    return not line.solid.strip() or bool(_matching((_RULE, _FOOTER, *signs.footer), line.text))


def _matching(patterns: Patterns, text: str) -> re.Pattern[str] | None:
    return next((pattern for pattern in patterns if pattern.search(text)), None)
