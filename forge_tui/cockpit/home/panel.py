"""The base of the home screen's lists. A panel has a cursor, and draws only its visible lines."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from forge_tui.cockpit.actions.home import LIST
from forge_tui.cockpit.base import Keyed
from forge_tui.cockpit.filtering import Filtered
from forge_tui.cockpit.glyphs import FAILED, IDLE, line
from forge_tui.cockpit.home.cells import fit
from forge_tui.cockpit.home.snapshot import Snapshot
from forge_tui.engine.workspace import Workspace

Item = TypeVar("Item")
_UNCUT = 400


class Outdated(Message):
    """A command has changed the store, so a new snapshot is due."""


class Commanding(Keyed):
    def command(self, run: Callable[[], object], said: str | None = None) -> None:
        """Run an operator's command, then toast `said`, or the sentence that it returns."""

        def done(result: object) -> None:
            if words := said or (result if isinstance(result, str) else None):
                self.app.notify(words)
            self.post_message(Outdated())

        self.work(run, done)


class Panel(Commanding, Filtered, ScrollView, Generic[Item], can_focus=True, inherit_bindings=False):
    SCOPE = LIST
    COMPONENT_CLASSES = {"panel--cursor"}  # noqa: RUF012
    DEFAULT_CSS = """
    Panel {
        overflow-x: hidden; overflow-y: auto; background: $background; text-wrap: nowrap;
        scrollbar-background: $background; scrollbar-color: $panel;
        & > .panel--cursor { background: $panel 0%; }
        &:focus > .panel--cursor { background: $primary 22%; text-style: bold; }
    }
    """
    ALLOW_SELECT = False

    class Moved(Message):
        """The cursor is on another item."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.snapshot: Snapshot | None = None
        self.all_items: Sequence[Item] = ()
        self.items: Sequence[Item] = ()
        """Those that the filter lets through."""
        self.index = 0
        self._loaded, self._problem = False, ""
        self._places: list[tuple[int, int]] = []
        """For each line: its item, and which of that item's lines it is."""
        self._drawn: dict[int, tuple[Content, bool]] = {}

    def read(self, picture: Snapshot) -> None:
        """Find the items, and `fill` them in: now, or from a worker."""
        raise NotImplementedError

    def identity(self, item: Item) -> Hashable:
        raise NotImplementedError

    def draw(self, item: Item, width: int, picture: Snapshot) -> list[Content]:
        """Returns an item's lines, which are as many as `lines_of` says."""
        raise NotImplementedError

    def empty(self) -> str:
        """Returns the hint to show when there is nothing to list."""
        raise NotImplementedError

    def task_of(self, item: Item) -> int | None:
        """The id of the task that a row stands for, in a list of tasks or of their parts."""
        return None

    def lines_of(self, item: Item) -> int:
        return 1

    def words_of(self, item: Item, picture: Snapshot) -> str:
        """Returns the text that the filter looks in: what the row shows when nothing is cut."""
        return " ".join(part.plain for part in self.draw(item, _UNCUT, picture))

    def heading(self, width: int) -> Content | None:
        """A line that stays at the top."""
        return None

    @property
    def selected(self) -> Item | None:
        return self.items[self.index] if self.items else None

    def show(self, picture: Snapshot) -> None:
        self.snapshot = picture
        self.read(picture)

    def fill(self, items: Sequence[Item]) -> None:
        """Replaces the items. The cursor stays with its item, and only lines that differ are drawn again."""
        before = None if self.selected is None else self.identity(self.selected)
        self.all_items, items = items, self.matching(items)
        kept = (n for n, item in enumerate(items) if self.identity(item) == before)
        self.index = next(kept, max(0, min(self.index, len(items) - 1)))
        self.items, self._loaded, self._problem = items, True, ""
        self.lay_out()
        if before != (None if self.selected is None else self.identity(self.selected)):
            self.post_message(self.Moved())

    def matching(self, items: Sequence[Item]) -> Sequence[Item]:
        if not (self.filter_text and self.snapshot):
            return items
        return [item for item in items if self.matches(self.words_of(item, self.snapshot))]

    def counts(self) -> tuple[int, int]:
        """Returns how many rows the filter lets through, and how many there are."""
        return len(self.items), len(self.all_items)

    def apply_filter(self) -> None:
        self.fill(self.all_items)
        self.reveal()
        self.post_message(self.Moved())

    def move_cursor(self, rows: int) -> None:
        self.select(self.index + rows)

    def fail(self, problem: str) -> None:
        self.all_items, self.items, self.index, self._problem = (), (), 0, problem
        self.lay_out()

    def lay_out(self) -> None:
        self._places = [(n, part) for n, item in enumerate(self.items) for part in range(self.lines_of(item))]
        self.resize_to(len(self._places) + self._top if self.items else len(self._notice()))

    def resize_to(self, lines: int) -> None:
        if lines != self.virtual_size.height:
            self.virtual_size = Size(0, lines)
            self.refresh(layout=True)
        self.redraw()

    def redraw(self) -> None:
        for y in range(self.size.height):
            (content, lit), old = self.line_at(y), self._drawn.get(y)
            if old is None or old[1] != lit or not old[0].is_same(content):
                self.refresh(Region(0, y, self.size.width, 1))

    def select(self, index: int) -> None:
        if self.items:
            self.index = max(0, min(index, len(self.items) - 1))
            self.reveal()
            self.redraw()
            self.post_message(self.Moved())

    def reveal(self) -> None:
        if self.items and self.size.height:
            first, height = self._places.index((self.index, 0)), self.lines_of(self.items[self.index])
            self.scroll_lines_into_view(first, height + self._top)

    def scroll_lines_into_view(self, first: int, height: int) -> None:
        top = min(first, max(self.scroll_offset.y, first + height - self.size.height))
        self.scroll_to(y=top, animate=False, immediate=True, force=True)

    def line_at(self, y: int) -> tuple[Content, bool]:
        """A line of the viewport, and whether the cursor is on it."""
        if y and not (self._loaded or self._problem):
            return Content(), False
        if not (self.items and self.snapshot):
            notice = self._notice()
            return (notice[y] if y < len(notice) else Content()), False
        width, place = self.width, y - self._top + self.scroll_offset.y
        if y < self._top:
            return self.top_lines()[y], False
        if place >= len(self._places):
            return Content(), False
        index, part = self._places[place]
        mark = Content.styled("▌", "$primary") if index == self.index and self.shows_cursor else " "
        body = fit(self.draw(self.items[index], width, self.snapshot)[part], width)
        return Content.assemble(mark, body), index == self.index

    def top_lines(self) -> list[Content]:
        """Returns the lines that do not scroll: the filter, if there is one, and the heading."""
        heading = self.heading(self.width)
        return [*self.filter_lines(), *([Content.assemble(" ", heading).stylize(IDLE)] if heading else [])]

    def filter_lines(self) -> list[Content]:
        return [Content.assemble(" ", self.filter_status(*self.counts()))] if self.filter_text else []

    @property
    def width(self) -> int:
        """What is left for an item, between the cursor's mark and the edge."""
        return max(1, self.scrollable_content_region.width - 2)

    @property
    def shows_cursor(self) -> bool:
        return self.has_focus

    def render_line(self, y: int) -> Strip:
        content, lit = self._drawn[y] = self.line_at(y)
        style = self.get_visual_style("panel--cursor") if lit else self.visual_style
        width = self.size.width
        if not content:
            return Strip.blank(width, style.rich_style)
        return Visual.to_strips(self, fit(content, width), width, 1, style, pad=True)[0]

    def on_resize(self) -> None:
        self.lay_out()
        self.reveal()

    def index_at(self, x: int, y: int) -> int | None:
        place = y - self._top + self.scroll_offset.y
        return self._places[place][0] if y >= self._top and place < len(self._places) else None

    async def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := self.index_at(*offset)) is not None:
            self.select(index)
            if event.chain == 2:
                await self.action_act("open")

    def action_down(self) -> None:
        self.select(self.index + 1)

    def action_up(self) -> None:
        self.select(self.index - 1)

    def action_page_down(self) -> None:
        self.select(self.index + self._page)

    def action_page_up(self) -> None:
        self.select(self.index - self._page)

    def action_first(self) -> None:
        self.select(0)

    def action_last(self) -> None:
        self.select(len(self.items) - 1)

    @property
    def _page(self) -> int:
        return max(1, (self.size.height - 1) // self.lines_of(self.items[self.index])) if self.items else 0

    @property
    def _top(self) -> int:
        return len(self.top_lines())

    def _notice(self) -> list[Content]:
        if self._problem:
            return _wrapped(f"✗ Cannot be read: {self._problem}", FAILED, self.width)
        if not self._loaded:
            return _wrapped("Loading…", f"italic {IDLE}", self.width)
        words = self.no_match if self.filter_text else self.empty()
        return [*self.filter_lines(), *_wrapped(words, IDLE, self.width)]


@functools.lru_cache(maxsize=32)
def _wrapped(words: str, style: str, width: int) -> list[Content]:
    return [Content.assemble(" ", part) for part in line(words, style).wrap(max(10, width))]
