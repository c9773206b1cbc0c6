"""A widget with a list of entries, and a viewer that shows the selected one."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.events import Resize
from textual.message import Message
from textual.widget import Widget
from textual.widgets import OptionList

from forge_tui.cockpit.choices import Choices
from forge_tui.cockpit.viewers.line_cursor import CursorView
from forge_tui.cockpit.viewers.sheet import Sheet, Tone, lines_of
from forge_tui.cockpit.viewers.viewer import Shown, Viewer
from forge_tui.errors import ForgeError

_SIDE_BY_SIDE = 116


@dataclass(frozen=True)
class BrowserEntry:
    key: str
    label: Content
    load: Callable[[], Shown]
    """It runs in a thread."""
    subject: object = None
    """What a key acts on while this is selected."""
    noted: bool = False
    """It has notes on its lines."""


class Index(Choices[int]):
    """The list of a `Browser`. Its keys are the entries' places, and the page keys turn the viewer's page."""

    BINDINGS: ClassVar = [
        Binding("enter", "select", show=False),
        Binding("space,pagedown", "turn(1)", show=False),
        Binding("pageup", "turn(-1)", show=False),
    ]

    def __init__(
        self,
        *content: Content,
        name: str | None = None,
        id: str | None = None,
        classes: str | None = None,
        disabled: bool = False,
        markup: bool = True,
        compact: bool = False,
    ) -> None:
        super().__init__(id, classes, name=name, disabled=disabled, markup=markup, compact=compact)
        self.show(enumerate(content))

    def action_turn(self, pages: int) -> None:
        if isinstance(page := self.query_ancestor(Browser).viewer.page, CursorView):
            page.action_turn(pages)


class Browser(Widget):
    DEFAULT_CSS = """
    Browser {
        layout: vertical; height: 1fr;
        & > Index, & > Index:focus {
            height: auto; max-height: 35%; padding: 0 1; border: none; background: $surface;
            text-wrap: nowrap; text-overflow: ellipsis; scrollbar-size-vertical: 1;
        }
        & > Index > .option-list--option-highlighted {
            background: $panel; color: $foreground; text-style: bold;
        }
        & > Index:focus > .option-list--option-highlighted { background: $primary 35%; }
        & > Viewer { height: 1fr; border: round $panel-lighten-2; border-title-color: $foreground 70%; }
        & > Viewer:focus-within {
            border: round $primary; border-title-color: $primary; border-title-style: bold;
        }
        &.-wide { layout: horizontal; }
        &.-wide > Index, &.-wide > Index:focus {
            width: 34%; max-width: 64; height: 1fr; max-height: 100%; padding: 1;
        }
    }
    """

    class Moved(Message):
        """Another entry is selected, or its content has arrived."""

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.index, self.viewer = Index(), Viewer()
        self.index.display = False
        self.entries: Sequence[BrowserEntry] = ()
        self._shown_key: str | None = None
        self._empty = "Loading…"
        self._loading = self._stale = False
        self._note_wanted = 0

    def compose(self) -> ComposeResult:
        yield from (self.index, self.viewer)

    @property
    def selected(self) -> BrowserEntry | None:
        place = self.index.selected
        return self.entries[place] if place is not None and place < len(self.entries) else None

    @property
    def lines(self) -> CursorView | None:
        """The page, if it has a line cursor and has caught up with the selected entry."""
        return self.viewer.lines if self.selected and self.selected.key == self._shown_key else None

    def fill(self, entries: Sequence[BrowserEntry], empty: str = "", select: str | None = None) -> None:
        """Replace the entries. The selection stays, and so does the place in what it shows."""
        wanted = select or (self.selected.key if self.selected else None)
        self.entries, self._empty = entries, empty
        scrolled = self.index.scroll_y
        with self.index.prevent(OptionList.OptionHighlighted):
            otherwise = None if self.index.filter_text else 0
            place = next((n for n, entry in enumerate(entries) if entry.key == wanted), otherwise)
            self.index.show(enumerate(entry.label for entry in entries), place)
            self.index.scroll_y = scrolled
        self.index.display = len(entries) > 1 or bool(self.index.filter_text)
        self._load()

    def select(self, key: str) -> None:
        self.fill(self.entries, self._empty, key)

    def move(self, by: int) -> None:
        self.index.move_cursor(by)

    def go_to_note(self, by: int) -> None:
        """Moves the cursor to the next or the previous note, which may be in another entry."""
        lines, here = self.viewer.lines, self.index.selected or 0
        entering = self.screen.focused is not self.viewer.page
        self.screen.set_focus(self.viewer.page)
        if self._loading or (lines and lines.go_to_note(by, from_edge=entering)):
            return
        around = [(here + by * step) % len(self.entries) for step in range(1, len(self.entries) + 1)]
        wanted = next((place for place in around if self.entries[place].noted), here)
        if wanted != here:
            self._note_wanted = by
            self.select(self.entries[wanted].key)
        elif lines:
            lines.go_to_note(by, from_edge=True)

    def on_cursor_view_moved(self) -> None:
        outside = self.viewer.lines and self.index.display and self.screen.focused is self.index
        self.viewer.border_subtitle = "enter or a click goes to the lines" if outside else None
        if self._note_wanted and (lines := self.lines):
            by, self._note_wanted = self._note_wanted, 0
            lines.go_to_note(by, from_edge=True)

    def take_focus(self) -> None:
        self.screen.set_focus(self.index if self.index.display else self.viewer.page)

    def on_resize(self, event: Resize) -> None:
        self.set_class(event.size.width >= _SIDE_BY_SIDE, "-wide")

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        event.stop()
        self._load()

    def on_choices_filter_changed(self) -> None:
        self._load()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.screen.set_focus(self.viewer.page)

    def _load(self) -> None:
        """Loads the selected entry. One load runs at a time, so a held key skips the entries in between."""
        self._stale = True
        self.post_message(self.Moved())
        if not self._loading:
            self._loading = True
            self.run_worker(self._catch_up)  # type: ignore[arg-type]

    async def _catch_up(self) -> None:
        while self._stale:
            self._stale, entry = False, self.selected
            try:
                shown = await asyncio.to_thread(entry.load) if entry else _note(self._empty)
            except ForgeError as error:
                shown = Sheet(tuple(lines_of(f"✗ {error}", Tone.REMOVED)))
            if not self._stale and self.is_attached:
                key = entry.key if entry else None
                self.viewer.border_title = Content(entry.label.plain.strip()) if entry else None
                self.viewer.show(shown, keep_place=key == self._shown_key)
                self._shown_key = key
        self._loading = False
        self.post_message(self.Moved())


def _note(text: str) -> Sheet:
    return Sheet(tuple(lines_of(text, Tone.QUIET)))
