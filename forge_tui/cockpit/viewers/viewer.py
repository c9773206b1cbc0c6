"""A widget that shows lines of text, Markdown or an image, and searches the text."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.widget import Widget
from textual.widgets import Input, Label

from forge_tui.cockpit.viewers.line_cursor import CursorView
from forge_tui.cockpit.viewers.pager import Pager
from forge_tui.cockpit.viewers.picture import Picture, PictureView
from forge_tui.cockpit.viewers.prose import Prose, ProseView
from forge_tui.cockpit.viewers.sheet import Sheet

Shown = Sheet | Prose | Picture


class SearchBar(Horizontal):
    BINDINGS: ClassVar = [Binding("escape", "close", "end search")]
    DEFAULT_CSS = """
    SearchBar {
        height: 1; display: none; background: $surface;
        Input { width: 1fr; }
        Label { padding: 0 1; }
    }
    """

    def compose(self) -> ComposeResult:
        yield Label("/")
        yield Input(compact=True, placeholder="search")
        yield Label(id="tally")

    def action_close(self) -> None:
        self.query_ancestor(Viewer).end_search()


class Viewer(Vertical):
    DEFAULT_CSS = "Viewer > ProseView, Viewer > PictureView, Viewer > Pager { height: 1fr; }"

    def __init__(self) -> None:
        super().__init__()
        self.shown: Shown | None = None
        self._pager, self._prose, self._picture, self._bar = Pager(), ProseView(), PictureView(), SearchBar()
        self.page: Widget = self._pager
        """The child on display."""
        self._prose.display = self._picture.display = False

    def compose(self) -> ComposeResult:
        yield from (self._pager, self._prose, self._picture, self._bar)

    @property
    def searching(self) -> bool:
        return self._bar.display

    @property
    def lines(self) -> CursorView | None:
        """The page on display, if it has a line cursor."""
        return self.page if isinstance(self.page, CursorView) and self.page.cursor is not None else None

    def show(self, shown: Shown, *, keep_place: bool = False) -> None:
        if shown == self.shown:
            return
        if isinstance(shown, Sheet):
            self._turn_to(self._pager)
            self._pager.show(shown, keep_place=keep_place)
        elif isinstance(shown, Prose):
            self._prose.show(shown)
            self._turn_to(self._prose)
        else:
            self._turn_to(self._picture)
            self._picture.show(shown)
        self.shown = shown
        if self.searching:
            self._search()

    def start_search(self) -> None:
        self._bar.display = True
        self._search()
        self.screen.set_focus(self._bar.query_one(Input))

    def step(self, by: int) -> None:
        self._tally(self._pager.step(by))

    def end_search(self) -> None:
        self._pager.search("")
        self._turn_to(self._prose if isinstance(self.shown, Prose) else self.page)
        self.screen.set_focus(self.page)
        self._bar.display = False

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        if self.searching:
            self._search()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.screen.set_focus(self.page)

    def _search(self) -> None:
        if isinstance(self.shown, Prose) and self.page is self._prose:
            # Rendering hides a link's address and wraps a phrase, so the source stands in.
            self._turn_to(self._pager)
            self._pager.show(self.shown.source)
        if self.page is self._pager:
            self._tally(self._pager.search(self._bar.query_one(Input).value))

    def _tally(self, words: str) -> None:
        self._bar.query_one("#tally", Label).update(words)

    def _turn_to(self, page: Widget) -> None:
        old, self.page = self.page, page
        page.display = True
        if old is not page:
            if self.screen.focused is old:
                self.screen.set_focus(page)
            old.display = False
