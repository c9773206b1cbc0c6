"""Draws the visible rows of a sheet. Long lines wrap, so that nothing hides beyond the edge."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import ClassVar

from rich.cells import cell_len, chop_cells
from rich.style import Style
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from forge_tui.cockpit.viewers.sheet import Sheet, SheetLine, Tone
from forge_tui.cockpit.viewers.syntax import ROLES

SCROLL_KEYS: list[BindingType] = [
    Binding("j", "scroll_down", show=False),
    Binding("k", "scroll_up", show=False),
    Binding("g", "scroll_home", show=False),
    Binding("G", "scroll_end", show=False),
    Binding("space", "page_down", show=False),
]


class Pager(ScrollView, can_focus=True):
    BINDINGS: ClassVar = SCROLL_KEYS
    COMPONENT_CLASSES: ClassVar = {f"pager--{name}" for name in (*Tone, *ROLES)}
    DEFAULT_CSS = """
    Pager {
        overflow: hidden scroll; scrollbar-size-vertical: 1; background: $background;
        scrollbar-background: $background;
        & > .pager--added { background: $success 14%; }
        & > .pager--removed { background: $error 14%; }
        & > .pager--title { background: $panel; text-style: bold; }
        & > .pager--quiet, & > .pager--remark { color: $foreground 65%; }
        & > .pager--comment { background: $warning 20%; text-style: italic; }
        & > .pager--earlier { background: $primary 15%; }
        & > .pager--uncovered { color: $warning; }
        & > .pager--mutant { color: $error; }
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
        self._width = 0
        self._anchor_line: int | None = None
        self._pattern: re.Pattern[str] | None = None
        self._hits: list[int] = []
        self._hit = 0

    def show(self, sheet: Sheet, *, keep_place: bool = False) -> None:
        start = max(0, len(sheet.lines) - 1) if sheet.follow else 0
        self._anchor_line = self._top() if keep_place else start
        self.sheet, self._width, self._pattern, self._hits = sheet, 0, None, []
        self._rows = []
        self.on_resize()

    def search(self, words: str) -> str:
        """Go to the first match from here on, whatever its case. Returns how it went, for the operator."""
        self._pattern = pattern = re.compile(re.escape(words), re.IGNORECASE) if words else None
        self._hits = [n for n, line in enumerate(self.sheet.lines) if pattern and pattern.search(line.text)]
        self._hit = bisect_left(self._hits, self._top())
        return self.step(0)

    def step(self, by: int) -> str:
        self.refresh()
        if not self._hits or not self._pattern:
            return "no match" if self._pattern else ""
        self._hit = (self._hit + by) % len(self._hits)
        number = self._hits[self._hit]
        match = self._pattern.search(self.sheet.lines[number].text)
        row = bisect_left(self._rows, (number, match.start() + 1 if match else 1)) - 1
        if not self.scroll_y <= row < self.scroll_y + self.size.height:
            self.scroll_to(y=max(0, row - self.size.height // 3), animate=False, immediate=True)
        return f"{self._hit + 1} of {len(self._hits)}"

    def on_resize(self) -> None:
        width = self.size.width - self.styles.scrollbar_size_vertical
        if width <= 0 or width == self._width:
            return
        top = self._top() if self._anchor_line is None else self._anchor_line
        self._width, self._anchor_line = width, None
        self._rows = [
            (number, start, end)
            for number, line in enumerate(self.sheet.lines)
            for start, end in _folds(line.text, max(2, width - len(line.gutter or " ")))
        ]
        self.virtual_size = Size(width, len(self._rows))
        self.scroll_to(y=bisect_left(self._rows, (top,)), animate=False, immediate=True, force=True)
        self.refresh()

    def render_line(self, y: int) -> Strip:
        index = self.scroll_offset.y + y
        if index >= len(self._rows):
            return Strip.blank(self.size.width, self.rich_style)
        number, start, end = self._rows[index]
        line = self.sheet.lines[number]
        base = self.get_component_rich_style(f"pager--{line.tone}")
        gutter = line.gutter or " "
        if start and line.gutter:
            gutter = "↪ ".rjust(len(gutter))
        row = Text.assemble((gutter, self._colour("quiet")), self._painted(line, number, start, end))
        strip = Strip(row.render(self.app.console, end="")).apply_style(base)
        return strip.adjust_cell_length(self.size.width, base)

    def _painted(self, line: SheetLine, number: int, start: int, end: int) -> Text:
        text = Text(line.text[start:end])
        spans = line.passage.spans(line.place) if line.passage else []
        styled = [(first, last, self._colour(role)) for first, last, role in spans]
        if self._pattern and self._hits:
            current = self._hits[self._hit] == number
            mark = Style(reverse=True, bold=current, underline=current)
            styled += [(*match.span(), mark) for match in self._pattern.finditer(line.text)]
        for first, last, style in styled:
            if last > start and first < end:
                text.stylize(style, max(0, first - start), last - start)
        return text

    def _colour(self, name: str) -> Style:
        return Style(color=self.get_component_rich_style(f"pager--{name}").color)

    def _top(self) -> int:
        return self._rows[min(self.scroll_offset.y, len(self._rows) - 1)][0] if self._rows else 0


def _folds(text: str, width: int) -> Iterator[tuple[int, int]]:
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
