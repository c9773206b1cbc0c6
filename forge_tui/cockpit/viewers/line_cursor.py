"""Gives a sheet a line cursor, which keys and the mouse move, and which can select a range."""

from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.binding import Binding
from textual.message import Message

from forge_tui.cockpit.viewers.notes import GLYPHS
from forge_tui.cockpit.viewers.sheet import Sheet, SheetLine
from forge_tui.cockpit.viewers.sheet_view import SheetView

_LINES_ABOVE = 6
"""How many lines are shown above a cursor that starts further down."""


class CursorView(SheetView):
    """On a sheet that has no cursor, the same keys scroll."""

    ALLOW_SELECT = False
    BINDINGS: ClassVar = [
        Binding("j,down", "step(1)", show=False),
        Binding("k,up", "step(-1)", show=False),
        Binding("space,pagedown", "turn(1)", show=False),
        Binding("pageup", "turn(-1)", show=False),
        Binding("g,home", "edge(-1)", show=False),
        Binding("G,end", "edge(1)", show=False),
    ]

    class Moved(Message):
        """The cursor or the selection has changed."""

    def __init__(self) -> None:
        super().__init__()
        self.cursor: int | None = None
        self._other_end: int | None = None
        self._dragging = False
        self._height = 0

    @property
    def selecting(self) -> bool:
        return self._other_end is not None

    @property
    def chosen(self) -> Sequence[SheetLine]:
        """The selected lines, or the one under the cursor. There are none while the focus is elsewhere."""
        span = self._span()
        return self.sheet.lines[span.start : span.stop]

    def is_chosen(self, number: int) -> bool:
        return number in self._span()

    def open(self, sheet: Sheet, *, keep_place: bool = False) -> None:
        before, start = self.sheet.lines[self.cursor or 0 :][:1], sheet.cursor
        top = len(sheet.lines) - 1 if sheet.follow else (start or 0) - _LINES_ABOVE
        if keep_place and start is not None and before:
            start = _same_line(sheet, before[0], self.cursor or 0)
        self.cursor, self._other_end = start if sheet.lines else None, None
        self.lay(sheet, self._top() if keep_place else max(0, top))
        self.post_message(self.Moved())

    def toggle_selection(self) -> None:
        self._other_end = None if self.selecting else self.cursor
        self.reveal()

    def move_to(self, number: int) -> None:
        if self.cursor is not None:
            self.cursor = max(0, min(number, len(self.sheet.lines) - 1))
            self._bring_into_view(self.cursor, self.cursor)

    def reveal(self) -> None:
        """Scrolls to the chosen lines. Of more than fit, it shows the first."""
        if span := self._span():
            self._bring_into_view(span[0], span[-1])

    def go_to_note(self, by: int, *, from_edge: bool = False) -> bool:
        """Moves to the next or the previous note, and says whether there was one."""
        lines, cursor = self.sheet.lines, self.cursor or 0
        notes = [n for n, line in enumerate(lines) if line.tone in GLYPHS and line.gutter.strip()][::by]
        found = next((n for n in notes if from_edge or (n - cursor) * by > 0), None)
        if found is not None:
            self._bring_into_view(max(0, found - 2), min(found + 3, len(lines) - 1))
            self.move_to(found)
        return found is not None

    def action_step(self, by: int) -> None:
        if self.cursor is None:
            self.scroll_relative(y=by, animate=False, immediate=True)
            return
        top, bottom = self.scroll_offset.y, self.scroll_offset.y + self.size.height
        first, after = self._row_of(self.cursor), self._row_of(self.cursor + 1)
        if after <= top or first >= bottom:
            self.move_to(self._line_at(top if by > 0 else bottom - 1))  # The wheel left the cursor behind.
        elif after > bottom if by > 0 else first < top:
            self.scroll_relative(y=by, animate=False, immediate=True)  # The rest of a long line comes first.
        else:
            ahead = range(self.cursor + by, len(self.sheet.lines) if by > 0 else -1, by)
            self.move_to(next((n for n in ahead if not self.sheet.lines[n].is_gap), self.cursor))

    def action_turn(self, pages: int) -> None:
        rows = pages * self.size.height
        wanted = self._line_at(self._row_of(self.cursor or 0) + rows)
        self.scroll_relative(y=rows, animate=False, immediate=True)
        if self.cursor is not None:
            top = self.scroll_offset.y
            self.cursor = max(self._line_at(top), min(wanted, self._line_at(top + self.size.height - 1)))
            self._moved()

    def action_edge(self, way: int) -> None:
        self.move_to(way * len(self.sheet.lines))
        self.scroll_to(y=way * len(self._rows), animate=False, immediate=True)

    def on_resize(self) -> None:
        """Keeps the chosen lines in view when a box takes some of the room."""
        if self.size.height < self._height:
            self.call_after_refresh(self.reveal)
        self._height = self.size.height

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if self.cursor is not None:
            ends = (self._other_end, self.cursor) if event.shift else ()
            self._other_end, self._dragging = next((end for end in ends if end is not None), None), True
            self.cursor = self._line_at(self.scroll_offset.y + event.y)
            self._moved()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        self._dragging &= bool(event.button)
        if self._dragging and (number := self._line_at(self.scroll_offset.y + event.y)) != self.cursor:
            self._other_end = self._other_end if self.selecting else self.cursor
            self.move_to(number)

    def on_focus(self) -> None:
        self._moved()

    def on_blur(self) -> None:
        self._moved()

    def on_mouse_up(self) -> None:
        self._dragging = False

    def _span(self) -> range:
        if self.cursor is None or self.screen.focused is not self:
            return range(0)
        other = self.cursor if self._other_end is None else self._other_end
        return range(min(self.cursor, other), max(self.cursor, other) + 1)

    def _bring_into_view(self, first: int, last: int) -> None:
        lowest = self._row_of(last + 1) - self.size.height
        wanted = min(self._row_of(first), max(self.scroll_offset.y, lowest))
        self.scroll_to(y=wanted, animate=False, immediate=True, force=True)
        self._moved()

    def _moved(self) -> None:
        self.refresh()
        self.post_message(self.Moved())


def _same_line(sheet: Sheet, line: SheetLine, near: int) -> int:
    """Finds a line again in a sheet whose notes have changed. For a note, it stays at the same height."""
    key = line.numbers, line.old
    same = [n for n, it in enumerate(sheet.lines) if (it.numbers, it.old) == key] if any(key) else []
    return min(same, key=lambda n: abs(n - near), default=min(near, len(sheet.lines) - 1))
