"""The base of a screen that has a list, which it keeps up to date, and the selected row's detail."""

import time
from collections.abc import Callable
from typing import Generic, TypeVar

from textual import on
from textual.app import ComposeResult
from textual.containers import Container, VerticalScroll
from textual.content import Content
from textual.events import ScreenResume
from textual.widgets import OptionList, Static

from forge_tui.cockpit.choices import Choices, ListPage
from forge_tui.engine.workspace import Workspace

Item = TypeVar("Item")

MOST_ROWS, _MOST_FILTERED = 300, 10_000
_REFRESH = 2.0


class Shelf(ListPage[None], Generic[Item]):
    DEFAULT_CSS = """
    Shelf #panels { height: 1fr; layout: vertical; }
    Shelf.-wide #panels { layout: horizontal; }
    """
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (140, "-wide")]  # noqa: RUF012
    AUTO_FOCUS = "Choices"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.rows: Choices[int] = Choices(classes="panel")
        self._items: dict[int, Item] = {}
        self._wanted: int | None = None

    def reader(self) -> Callable[[], dict[int, Item]]:
        """What a worker calls for the items, by id and in order."""
        raise NotImplementedError

    def row(self, item: Item) -> Content:
        raise NotImplementedError

    def detail(self, item: Item) -> Content:
        raise NotImplementedError

    def nothing(self) -> str:
        raise NotImplementedError

    def panels(self) -> ComposeResult:
        with Container(id="panels"):
            yield self.rows
            with VerticalScroll(classes="panel"):
                yield Static(id="detail")

    def on_mount(self) -> None:
        self.set_interval(_REFRESH, self.load)

    def on_screen_resume(self, event: ScreenResume) -> None:
        self.load()

    @property
    def selected(self) -> Item | None:
        return self._items.get(self.rows.selected or 0)

    @property
    def most_rows(self) -> int:
        """How many items to read. A filter looks further back than the plain list goes."""
        return _MOST_FILTERED if self.rows.filter_text else MOST_ROWS

    def select_next(self, identity: int) -> None:
        """Select this one when it is next loaded. A worker may call it."""
        self._wanted = identity

    def load(self, _: object = None) -> None:
        if self.is_active:
            self.work(self.reader(), self._loaded, self._failed, latest="load")

    def _loaded(self, items: dict[int, Item]) -> None:
        self._items = items
        if items:
            self.rows.show([(key, self.row(item)) for key, item in items.items()], self._wanted)
            self._wanted = None
        else:
            self.rows.say(self.nothing())
        self.rows.border_subtitle = f"the first {len(items)}" if len(items) == self.most_rows else None
        self._draw()

    def _failed(self, problem: str) -> None:
        self.rows.fail(problem)
        self._draw()

    @on(Choices.FilterChanged)
    @on(OptionList.OptionHighlighted)
    def _draw(self) -> None:
        item = self.selected
        self.query_one("#detail", Static).update(Content() if item is None else self.detail(item))
        self.refresh_bindings()


def local_time(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))
