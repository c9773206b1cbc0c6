"""A dialog that asks for a line of text or a few paragraphs."""

from collections.abc import Callable
from dataclasses import replace

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Input, Static, TextArea

from forge_tui.cockpit import outside
from forge_tui.cockpit.actions.action import Action
from forge_tui.cockpit.actions.common import PROMPT
from forge_tui.cockpit.base import Dialog, KeyFooter
from forge_tui.cockpit.dialogs.buttons import buttons
from forge_tui.cockpit.dialogs.confirm import Confirm
from forge_tui.cockpit.glyphs import line, plain
from forge_tui.text import clean, one_line


class Prompt(Dialog[str | None]):
    """Asks for a text, and is dismissed with it, or with None if the operator cancels.

    `submit` runs in a worker first. If it raises, the box stays open with the error and the text;
    a sentence that it returns becomes a toast.
    """

    SCOPE = PROMPT
    DEFAULT_CSS = """
    Prompt .hint { margin-bottom: 1; color: $idle; }
    Prompt TextArea { height: 8; }
    Prompt TextArea, Prompt Input { background: $background; }
    """

    def __init__(
        self,
        title: str,
        hint: str = "",
        *,
        text: str = "",
        multiline: bool = False,
        verb: str = "Send",
        submit: Callable[[str], object] | None = None,
    ) -> None:
        super().__init__()
        self._title, self._hint, self._verb, self._submit = title, hint, verb, submit
        self._box = (
            TextArea(clean(text), compact=True, highlight_cursor_line=False)
            if multiline
            else Input(one_line(text), compact=True)
        )
        self._first, self._sending = self.text, False

    @property
    def text(self) -> str:
        return self._box.text if isinstance(self._box, TextArea) else self._box.value

    def reworded(self, action: Action) -> Action:
        """Gives the key in the footer the word that is on the button."""
        return replace(action, label=self._verb.lower()) if action.name == "submit" else action

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = line(self._title)
            if self._hint:
                yield Static(plain(self._hint), classes="hint")
            yield self._box
            yield Static(classes="problem")
            yield buttons((self._verb, "submit", "primary"), ("Cancel", "cancel", "default"))
        yield KeyFooter()

    def on_mount(self) -> None:
        self.set_focus(self._box)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.action_submit()

    def action_submit(self) -> None:
        text, submit = self.text, self._submit
        if submit is None:
            self.dismiss(text)
        elif not self._sending:
            self._sending = True
            self.work(lambda: submit(text), lambda said: self._sent(text, said), self._refused)

    def action_editor(self) -> None:
        if (text := outside.edit(self.app, self.text)) is None:
            return
        if isinstance(self._box, TextArea):
            self._box.text = clean(text)
        else:
            self._box.value = one_line(text)

    def action_cancel(self) -> None:
        if isinstance(self._box, TextArea) and self.text.strip() and self.text != self._first:
            self.app.push_screen(
                Confirm("Discard your text?", "It has not been sent.", "Discard", self.close)
            )
        else:
            self.close()

    def _sent(self, text: str, said: object) -> None:
        if isinstance(said, str):
            self.app.notify(said)
        self.close(text)

    def _refused(self, problem: str) -> None:
        self._sending = False
        self.complain(problem)
