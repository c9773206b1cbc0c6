"""A dialog in which the operator chooses a row by typing part of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import OptionList

from forge_tui.cockpit.actions.common import PICKER
from forge_tui.cockpit.base import Dialog, KeyFooter
from forge_tui.cockpit.filtering import LineInput
from forge_tui.cockpit.glyphs import line


@dataclass(frozen=True)
class Choice:
    label: Content
    run: Callable[[], object]
    """Called once the list has closed. It may be async."""


class Picker(Dialog[None]):
    SCOPE = PICKER
    DEFAULT_CSS = """
    Picker { align: center top; }
    Picker .dialog { width: 100; margin-top: 2; max-height: 80%; padding: 0 1; }
    Picker OptionList {
        height: auto; max-height: 16; background: $surface; text-wrap: nowrap; text-overflow: ellipsis;
        & > .option-list--option-highlighted { background: $primary 30%; color: $foreground; }
    }
    Picker OptionList:nocolor > .option-list--option-highlighted { text-style: bold underline; }
    """

    def __init__(self, title: str, choices: Sequence[Choice]) -> None:
        super().__init__()
        self._title, self._choices, self._matching = title, choices, list(choices)
        self._words = LineInput(placeholder="Type to narrow the list", compact=True)
        self._list = OptionList(compact=True)
        self._list.can_focus = False

    def compose(self) -> ComposeResult:
        with Vertical(self._words, self._list, classes="dialog") as box:
            box.border_title = line(self._title)
        yield KeyFooter()

    def on_mount(self) -> None:
        self.set_focus(self._words)
        self.on_input_changed()

    def on_input_changed(self) -> None:
        self._narrowed = self._words.value
        words = self._narrowed.lower().split()
        found = [each for each in self._choices if all(word in each.label.plain.lower() for word in words)]
        self._matching = sorted(
            found, key=lambda each: each.label.plain.lower().find(words[0]) if words else 0
        )
        self._list.set_options(
            [each.label for each in self._matching] or [line("Nothing matches.", "italic")]
        )
        self._list.highlighted = 0 if found else None

    def on_option_list_option_selected(self) -> None:
        self.action_choose()

    def action_down(self) -> None:
        self._list.action_cursor_down()

    def action_up(self) -> None:
        self._list.action_cursor_up()

    def action_cancel(self) -> None:
        self.dismiss()

    def action_choose(self) -> None:
        if self._narrowed != self._words.value:
            self.on_input_changed()
        if self._matching and self.app.screen is self:
            self.dismiss()
            self.app.call_later(self._matching[self._list.highlighted or 0].run)
