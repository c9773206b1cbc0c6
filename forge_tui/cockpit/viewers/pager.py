"""Shows a sheet of text, and searches it."""

import re
from bisect import bisect_left

from rich.style import Style
from textual.binding import Binding, BindingType

from forge_tui.cockpit.viewers.line_cursor import CursorView
from forge_tui.cockpit.viewers.sheet import Sheet

SCROLL_KEYS: list[BindingType] = [
    Binding("j", "scroll_down", show=False),
    Binding("k", "scroll_up", show=False),
    Binding("g", "scroll_home", show=False),
    Binding("G", "scroll_end", show=False),
    Binding("space", "page_down", show=False),
]


class Pager(CursorView):
    def __init__(self) -> None:
        super().__init__()
        self._pattern: re.Pattern[str] | None = None
        self._hits: list[int] = []
        self._hit = 0

    def show(self, sheet: Sheet, *, keep_place: bool = False) -> None:
        self._pattern, self._hits = None, []
        self.open(sheet, keep_place=keep_place)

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
        if self.cursor is not None:
            self.cursor = number
            self._moved()
        return f"{self._hit + 1} of {len(self._hits)}"

    def highlights(self, number: int) -> list[tuple[int, int, Style]]:
        if not (self._pattern and self._hits):
            return []
        current = self._hits[self._hit] == number
        mark = Style(reverse=True, bold=current, underline=current)
        return [(*match.span(), mark) for match in self._pattern.finditer(self.sheet.lines[number].text)]
