"""Provides a list to select from, a page that is built around one, and a dialog that chooses from one."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from forge_tui.cockpit.actions.other_screens import CHOICES, CHOOSE
from forge_tui.cockpit.base import Dialog, KeyFooter, Page
from forge_tui.cockpit.dialogs.buttons import buttons
from forge_tui.cockpit.filtering import Filtered
from forge_tui.cockpit.glyphs import FAILED, IDLE, line, plain

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class Choices(Filtered, OptionList, Generic[Key], inherit_bindings=False):
    """Rows named by keys. A click selects a row, and a click on the selected one opens it.

    Enter is left to the screen. Taking it with a priority binding would let it overtake keys typed before it.
    """

    SCOPE = CHOICES
    DEFAULT_CSS = """
    Choices { text-overflow: ellipsis; max-height: 100%; }
    Choices > .option-list--option-disabled { color: $foreground; }
    Choices > .option-list--option-highlighted { color: $foreground; background: $panel; text-style: bold; }
    Choices:focus > .option-list--option-highlighted {
        color: $foreground; background: $primary 25%; text-style: bold;
    }
    /* OptionList draws no reverse video. */
    Choices:nocolor > .option-list--option-highlighted,
    Choices:nocolor:focus > .option-list--option-highlighted { text-style: bold underline; }
    """

    class FilterChanged(Message):
        """The operator has changed the filter."""

    def __init__(self, id: str | None = None, classes: str | None = None, **options: Any) -> None:
        super().__init__(id=id, classes=classes, **options)
        self._rows: list[tuple[Key | None, Content]] = []
        self._all_rows = self._rows
        self._also: set[Key] = set()
        self.say("Loading…")

    @property
    def selected(self) -> Key | None:
        return None if self.highlighted is None else self._rows[self.highlighted][0]

    def show(self, rows: Iterable[tuple[Key | None, Content]], select: Key | None = None) -> None:
        """Replaces the rows. One without a key is a heading. The selection stays on or near its row.

        A filter that would hide the row to `select` is cleared.
        """
        wanted, place, old = self.selected if select is None else select, self.highlighted or 0, self._rows
        self._all_rows = list(rows)
        if any(
            key == select and not self._keeps(key, label) for key, label in self._all_rows if key is not None
        ):
            self.filter_text = ""
        self._rows = self._filtered() if self.filter_text else self._all_rows
        places = [n for n, (key, _) in enumerate(self._rows) if key is not None]
        # Before the rows are measured: a long row that was measured wrapped leaves a blank line.
        self.styles.text_wrap = "nowrap" if places else "wrap"
        if len(old) != len(self._rows) or any(
            key != was or not label.is_same(shown)
            for (key, label), (was, shown) in zip(self._rows, old, strict=True)
        ):
            self.set_options(Option(label, disabled=key is None) for key, label in self._rows)
        self.highlighted = min(
            places, key=lambda n: (self._rows[n][0] != wanted, abs(n - place)), default=None
        )

    def let_through(self, keys: Iterable[Key]) -> None:
        """Shows these rows too, until the filter changes."""
        self._also = set(keys)
        self.show(self._all_rows)

    def apply_filter(self) -> None:
        self.let_through(())
        self.post_message(self.FilterChanged())
        self.scroll_home(animate=False, immediate=True)
        self.scroll_to_highlight()
        self.screen.refresh_bindings()

    def move_cursor(self, rows: int) -> None:
        self.action_cursor_down() if rows > 0 else self.action_cursor_up()

    def say(self, words: str, style: str = IDLE) -> None:
        """Shows a message in place of the rows."""
        self.show([(None, plain(words, style))])

    def fail(self, problem: str) -> None:
        self.say(f"✗ {problem}", FAILED)

    def _keeps(self, key: Key, label: Content) -> bool:
        return key in self._also or self.matches(label.plain)

    def _filtered(self) -> list[tuple[Key | None, Content]]:
        """Returns the rows that match, under a heading that counts them."""
        rows = [(key, label) for key, label in self._all_rows if key is not None]
        kept = [(key, label) for key, label in rows if self._keeps(key, label)]
        status = None, self.filter_status(len(kept), len(rows))
        return [status, *kept] if kept else [status, (None, plain(self.no_match, IDLE))]

    async def _on_click(self, event: events.Click) -> None:
        event.prevent_default()
        place = event.style.meta.get("option")
        if place is not None and self._rows[place][0] is not None:
            again, self.highlighted = place == self.highlighted, place
            if again:
                self.action_select()


class ListPage(Page[Value]):
    """A `.top` line over panels with the class `panel`."""

    DEFAULT_CSS = """
    ListPage .top {
        height: 1; padding: 0 1; background: $panel; text-wrap: nowrap; text-overflow: ellipsis;
    }
    ListPage .panel {
        width: 1fr; height: 1fr; padding: 0 1; background: $background; background-tint: transparent;
        border: round $idle 50%; border-title-color: $foreground; border-subtitle-color: $idle;
    }
    ListPage .panel:focus {
        border: heavy $primary; border-title-color: $primary; border-title-style: bold;
        background-tint: transparent;
    }
    """

    async def on_option_list_option_selected(self) -> None:
        if hasattr(self, "action_open"):
            await self.action_act("open")


def heading(title: str, *facts: str | Content) -> Content:
    parts = [line(fact, IDLE) if isinstance(fact, str) else fact for fact in facts if fact]
    return Content("  ").join([line(title, "bold $accent"), Content(" · ").join(parts)])


class Choose(Dialog[None]):
    """Calls `then` with the one chosen word; or, when `ticked` is given, with all that are ticked."""

    SCOPE = CHOOSE
    DEFAULT_CSS = """
    Choose Choices, Choose Choices:focus {
        border: none; padding: 0; max-height: 14; background-tint: transparent;
    }
    """

    def __init__(
        self,
        title: str,
        hints: Mapping[str, str],
        then: Callable[[list[str]], object],
        *,
        current: str | None = None,
        ticked: Sequence[str] | None = None,
    ) -> None:
        super().__init__()
        self._title, self._hints, self._then = title, hints, then
        self._ticked = None if ticked is None else list(ticked)
        self._list: Choices[str] = Choices()
        self._draw(current)

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = line(self._title)
            yield self._list
            yield buttons(("Accept", "accept", "primary"), ("Cancel", "cancel", "default"))
        yield KeyFooter()

    def on_mount(self) -> None:
        self._list.call_after_refresh(self._list.scroll_to_highlight)

    def why_not(self, action: str) -> str | None:
        if action == "accept" and self._ticked is None and self._list.selected is None:
            return "No row is selected."
        return "Only one can be chosen here." if action == "tick" and self._ticked is None else None

    def on_option_list_option_selected(self) -> None:
        self.action_accept() if self._ticked is None else self.action_tick()

    def action_tick(self) -> None:
        if self._ticked is not None and (word := self._list.selected):
            self._ticked.remove(word) if word in self._ticked else self._ticked.append(word)
            self._draw(word)

    def action_accept(self) -> None:
        self.dismiss()
        self._then([self._list.selected or ""] if self._ticked is None else self._ticked)

    def action_cancel(self) -> None:
        self.dismiss()

    def _draw(self, select: str | None) -> None:
        width = max(map(len, self._hints), default=0) + 2
        rows = []
        for word, hint in self._hints.items():
            box = "" if self._ticked is None else "[x] " if word in self._ticked else "[ ] "
            rows.append((word, Content.assemble(box, plain(word.ljust(width), "bold"), line(hint))))
        self._list.show(rows, select)
