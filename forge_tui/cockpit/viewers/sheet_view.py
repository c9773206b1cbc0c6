"""Draws the visible rows of a sheet. Long lines wrap, so that nothing hides beyond the edge."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import ClassVar

from rich.cells import cell_len, chop_cells
from rich.style import Style
from rich.text import Text
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from forge_tui.cockpit.viewers.notes import GLYPHS
from forge_tui.cockpit.viewers.sheet import Sheet, SheetLine, Tone
from forge_tui.cockpit.viewers.syntax import ROLES


class SheetView(ScrollView, can_focus=True):
    COMPONENT_CLASSES: ClassVar = {f"pager--{name}" for name in (*Tone, *ROLES, "chosen")}
    DEFAULT_CSS = """
    SheetView {
        overflow: hidden scroll; scrollbar-size-vertical: 1; background: $background;
        scrollbar-background: $background;
        & > .pager--added { background: $success 14%; }
        & > .pager--removed { background: $error 14%; }
        & > .pager--title { background: $panel; text-style: bold; }
        & > .pager--quiet, & > .pager--remark { color: $foreground 65%; }
        & > .pager--comment { background: $warning 20%; text-style: italic; }
        & > .pager--earlier { background: $primary 12%; text-style: italic; }
        & > .pager--uncovered { background: $surface; color: $warning; }
        & > .pager--mutant { background: $surface; color: $error; }
        & > .pager--chosen { background: $primary 28%; }
        & > .pager--keyword { color: $secondary; }
        & > .pager--string { color: $success; }
        & > .pager--number { color: $accent; }
        & > .pager--name { color: $primary; }
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self.sheet = Sheet(())
        self._rows: list[tuple[int, int, int]] = []
        """For each row: its line, and where in that line it starts and ends."""
        self._width = self._margin = 0
        self._anchor_line: int | None = None

    def lay(self, sheet: Sheet, top: int) -> None:
        """Shows a sheet from this line on."""
        self.sheet, self._anchor_line, self._width, self._rows = sheet, top, 0, []
        self._margin = 2 if sheet.cursor is not None or any(line.mark for line in sheet.lines) else 0
        self._fold()

    def on_resize(self) -> None:
        self._fold()

    def is_chosen(self, number: int) -> bool:
        return False

    def highlights(self, number: int) -> list[tuple[int, int, Style]]:
        return []

    def render_line(self, y: int) -> Strip:
        index = self.scroll_offset.y + y
        if index >= len(self._rows):
            return Strip.blank(self.size.width, self.rich_style)
        number, start, end = self._rows[index]
        line, chosen = self.sheet.lines[number], self.is_chosen(number)
        base = self.get_component_rich_style(f"pager--{line.tone}")
        if chosen:
            base += Style(bgcolor=self.get_component_rich_style("pager--chosen").bgcolor)
        gutter = line.gutter or " "
        if start and line.gutter:
            gutter = "↪ ".rjust(len(gutter))
        row = Text()
        if self._margin:
            row.append("▌" if chosen else " ", self._colour("name"))
            row.append(GLYPHS[line.mark] if line.mark else " ", self._colour(line.mark or "quiet"))
        row.append(gutter, self._colour(line.tone if line.tone in GLYPHS else line.mark or "quiet"))
        if line.drawn is None:
            row.append_text(self._painted(line, number, start, end))
        strip = Strip([*row.render(self.app.console, end=""), *(line.drawn or ())])
        return strip.apply_style(base).adjust_cell_length(self.size.width, base)

    def _fold(self) -> None:
        width = self.size.width - self.styles.scrollbar_size_vertical
        if width <= 0 or width == self._width:
            return
        top = self._top()
        self._width, self._anchor_line = width, None
        room = width - self._margin
        self._rows = [
            (number, start, end)
            for number, line in enumerate(self.sheet.lines)
            for start, end in folds("" if line.drawn else line.text, max(2, room - len(line.gutter or " ")))
        ]
        self.virtual_size = Size(width, len(self._rows))
        self.scroll_to(y=self._row_of(top), animate=False, immediate=True, force=True)
        self.refresh()

    def _painted(self, line: SheetLine, number: int, start: int, end: int) -> Text:
        text = Text(line.text[start:end])
        spans = line.passage.spans(line.place) if line.passage else []
        styled = [(first, last, self._colour(role)) for first, last, role in spans]
        for first, last, style in (*styled, *self.highlights(number)):
            if last > start and first < end:
                text.stylize(style, max(0, first - start), last - start)
        return text

    def _colour(self, name: str) -> Style:
        return Style(color=self.get_component_rich_style(f"pager--{name}").color)

    def _row_of(self, number: int) -> int:
        return bisect_left(self._rows, (number,))

    def _line_at(self, row: int) -> int:
        return self._rows[max(0, min(row, len(self._rows) - 1))][0] if self._rows else 0

    def _top(self) -> int:
        return self._line_at(self.scroll_offset.y) if self._anchor_line is None else self._anchor_line


def folds(text: str, width: int) -> Iterator[tuple[int, int]]:
    """Break after a space where there is one in the row's second half. No character is dropped."""
    start = 0
    while True:
        ahead = text[start : start + width]
        fits = len(ahead) if cell_len(ahead) <= width else max(1, len(chop_cells(ahead, width)[0]))
        if start + fits >= len(text):
            yield start, len(text)
            return
        fits = ahead.rfind(" ", fits // 2, fits) + 1 or fits
        yield start, start + fits
        start += fits
