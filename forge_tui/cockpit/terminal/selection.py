"""Defines `Selection`, the stretch of a pane that a drag covers, and works out its text."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import NamedTuple

from rich.cells import cell_len

from forge_tui.tmux.client import Client, Pane


class Cell(NamedTuple):
    row: int
    """Counted from the oldest line of the history, so that new output does not move it."""
    column: int


@dataclass(frozen=True)
class Selection:
    """Runs from the cell where the button went down to the one under the pointer, and includes both."""

    anchor: Cell
    pointer: Cell

    @property
    def rows(self) -> range:
        return range(min(self.anchor, self.pointer).row, max(self.anchor, self.pointer).row + 1)

    def columns(self, row: int, text: str) -> tuple[int, int]:
        """Returns the first selected column of a row, and the one after the last."""
        start, end = self._characters(row, text)
        return _width(text[:start]), _width(text[:end])

    def read(self, client: Client, pane: Pane) -> str:
        """Returns the selected text. A line that the terminal wrapped is one line again."""
        top, bottom = self.rows[0], self.rows[-1]
        shift = client.panes().get(pane.name, pane).history_size
        ranges = ((top, top), (bottom, bottom), (top, bottom))
        first, last, whole = client.unwrapped(pane.id, *((a - shift, b - shift) for a, b in ranges))
        start, end = self._characters(top, first)[0], self._characters(bottom, last)[1]
        text = whole[start : len(whole) - len(last) + end]
        return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")

    def _characters(self, row: int, text: str) -> tuple[int, int]:
        """Returns the selected slice of a row's text. It never splits a wide character or drops an accent."""
        if row not in self.rows:
            return 0, 0
        first, last = sorted((self.anchor, self.pointer))
        edges = [_width(text[:count]) for count in range(1, len(text) + 1)]
        start = bisect_right(edges, first.column) if row == first.row else 0
        under = bisect_right(edges, last.column) if row == last.row else len(text)
        return start, bisect_right(edges, edges[under]) if under < len(text) else len(text)


def _width(text: str) -> int:
    return cell_len(text.expandtabs())
