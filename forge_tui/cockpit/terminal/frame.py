"""Defines `Frame`, one capture of a pane, and works out which part of it fits in a tile."""

from dataclasses import dataclass

from forge_tui.tmux import sgr
from forge_tui.tmux.pane import Pane

SMALLEST = (80, 24)
"""Agents' interfaces break below this, so a smaller tile shows a part of the terminal instead."""


@dataclass(frozen=True)
class Frame:
    pane: Pane | None = None
    """None when the role has no pane."""
    lines: tuple[sgr.Line, ...] = ()
    first_row: int | None = None
    """The row of `lines[0]` when scrolled back, negative in history. None for the live screen."""
    stale: bool = False
    """The connection is lost, and this is the last that was seen."""

    def top(self, height: int) -> int:
        """The first of `height` lines to show: the last that hold text, unless that hides the cursor."""
        if self.pane is None or self.first_row is not None:
            return 0
        last = next((y for y in reversed(range(len(self.lines))) if sgr.plain(self.lines[y]).strip()), 0)
        if cursor := self.cursor:
            top = max(0, max(last, cursor[1]) - height + 1)
            return top if top <= cursor[1] else max(0, cursor[1] - height // 2)
        return max(0, last - height + 1)

    def row_of(self, index: int) -> int:
        """The row of one of `lines`, counted from the oldest line of the history."""
        return (self.pane.history_size if self.pane else 0) + (self.first_row or 0) + index

    def lines_in(self, rows: range) -> list[sgr.Line]:
        return [line for index, line in enumerate(self.lines) if self.row_of(index) in rows]

    def left(self, width: int) -> int:
        """The first of `width` columns that keep the cursor in sight, moving by half a tile."""
        if self.pane is None or self.cursor is None or self.cursor[0] < width:
            return 0
        step = max(1, width // 2)
        return max(0, min(((self.cursor[0] - width) // step + 1) * step, self.pane.width - width))

    @property
    def cursor(self) -> tuple[int, int] | None:
        pane = self.pane
        if pane is None or pane.dead or not pane.cursor_visible or self.first_row is not None:
            return None
        return min(pane.cursor_x, pane.width - 1), pane.cursor_y
