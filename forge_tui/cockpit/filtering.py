"""Filters any list on `/`: `Filtered` is the list's side, and `FilterBox` takes the text."""

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Input, Label

from forge_tui.cockpit.actions.common import FILTER, FILTER_BOX
from forge_tui.cockpit.base import Dialog, Keyed, KeyFooter
from forge_tui.cockpit.glyphs import IDLE, line
from forge_tui.text import one_line

_LONGEST = 200


class Filtered(Keyed):
    """A list that shows only the rows that hold `filter_text`, taken literally and in any case."""

    SCOPE = FILTER
    filter_text = ""

    def apply_filter(self) -> None:
        """Shows the rows that match, after `filter_text` has changed."""
        raise NotImplementedError

    def move_cursor(self, rows: int) -> None:
        raise NotImplementedError

    def filter_by(self, text: str) -> None:
        if (text := one_line(text)) != self.filter_text:
            self.filter_text = text
            self.apply_filter()

    def clear_first(self) -> bool:
        had_filter = bool(self.filter_text)
        self.filter_by("")
        return had_filter

    def matches(self, words: str) -> bool:
        return self.filter_text.casefold() in one_line(words).casefold()

    def filter_status(self, shown: int, total: int) -> Content:
        """Returns the line that says what the filter is, and how many rows it lets through."""
        text = line(f"/{one_line(self.filter_text, 16)}", "bold $accent")
        return Content.assemble(text, " ", (f"{shown} of {total} · esc clears", IDLE))

    @property
    def no_match(self) -> str:
        return f'Nothing holds "{self.filter_text}".'

    async def action_search(self) -> None:
        await self.app.push_screen(FilterBox(self))


class LineInput(Input):
    """A one-line box that leaves Enter to its screen, so that the footer shows it."""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action != "submit"


class FilterBox(Dialog[None]):
    """Covers only the footer, so the list is seen to narrow with each letter."""

    SCOPE = FILTER_BOX
    DEFAULT_CSS = """
    FilterBox { background: transparent; align: left bottom; }
    FilterBox Horizontal { height: 1; background: $panel; }
    FilterBox Label { padding: 0 1; color: $accent; text-style: bold; }
    FilterBox Input { width: 1fr; }
    FilterBox KeyFooter { dock: right; width: 32; }
    """

    def __init__(self, rows: Filtered) -> None:
        super().__init__()
        self._rows = rows
        self._box = LineInput(rows.filter_text, "Type to filter", compact=True, max_length=_LONGEST)

    def compose(self) -> ComposeResult:
        yield Horizontal(Label("/"), self._box, KeyFooter())

    def on_mount(self) -> None:
        self.set_focus(self._box)

    def on_input_changed(self) -> None:
        if self.is_active:
            self._rows.filter_by(self._box.value)

    def action_down(self) -> None:
        self._rows.filter_by(self._box.value)
        self._rows.move_cursor(1)

    def action_up(self) -> None:
        self._rows.filter_by(self._box.value)
        self._rows.move_cursor(-1)

    def action_accept(self) -> None:
        self._rows.filter_by(self._box.value)
        self.dismiss()

    def action_cancel(self) -> None:
        self._rows.filter_by("")
        self.dismiss()
