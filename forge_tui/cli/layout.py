"""Formats rows as a table, which on a terminal has colour and wraps its last column."""

import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence

from forge_tui.cli import colour
from forge_tui.text import one_line

_STATE_COLUMNS = ("state", "status")
_NARROWEST = 24
"""With less room than this beside the other columns, the last one is wrapped on lines of its own."""


def table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], empty: str = "", limit: int | None = 160
) -> str:
    cells = [["-" if cell is None else one_line(str(cell), limit) for cell in row] for row in rows]
    if not cells:
        return empty
    lines = [[heading.upper() for heading in headings], *cells]
    widths = [max(_width(line[column]) for line in lines) for column in range(len(headings) - 1)]
    indent = sum(widths) + 2 * len(widths)

    def drawn(line: list[str]) -> str:
        padded = [cell + " " * (width - _width(cell) + 2) for cell, width in zip(line, widths, strict=False)]
        parts = [*padded, wrapped(line[-1], indent)]
        if line is lines[0]:
            return colour.paint("".join(parts).rstrip(), colour.Tone.HEADING)
        pairs = zip(headings, parts, strict=True)
        row = colour.joined(colour.state(part) if name in _STATE_COLUMNS else part for name, part in pairs)
        return colour.Painted(row.rstrip())

    return colour.joined(map(drawn, lines), "\n")


def wrapped(text: str, indent: int) -> str:
    """Break text that starts at column `indent` between its words, to fit the terminal if there is one."""
    columns = shutil.get_terminal_size().columns
    if not sys.stdout.isatty() or indent + _width(text) <= columns:
        return text
    beside = columns - indent >= _NARROWEST
    margin = indent if beside else 4
    lines = textwrap.wrap(text, max(1, columns - margin), break_long_words=False, break_on_hyphens=False)
    return f"\n{' ' * margin}".join(lines if beside else ["", *lines])


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
