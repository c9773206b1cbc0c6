"""A screen for reading, searching and copying what a pane has shown."""

import asyncio

from textual.app import ComposeResult
from textual.widgets import Input, Label

from forge_tui.cockpit.actions.common import SCROLLBACK
from forge_tui.cockpit.base import Dialog, KeyFooter
from forge_tui.cockpit.terminal.history import History
from forge_tui.cockpit.terminal.hub import PaneHub
from forge_tui.text import count, one_line
from forge_tui.tmux.client import TmuxError


class Scrollback(Dialog[None]):
    """`app.push_screen(Scrollback(role, hub))` shows the history as of now. The agent is not disturbed."""

    DEFAULT_CSS = """
    Scrollback { background: $background; align: left top; }
    Scrollback > Label { width: 1fr; height: 1; padding: 0 1; background: $panel; text-style: bold; }
    Scrollback > History { height: 1fr; }
    Scrollback > Input { display: none; }
    """
    AUTO_FOCUS = "History"
    SCOPE = SCROLLBACK

    def __init__(self, role: str, hub: PaneHub) -> None:
        super().__init__()
        self.role, self.hub = role, hub
        self._heading = Label(markup=False)
        self._history = History()
        self._search = Input(placeholder="Search", compact=True)

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._history, self._search, KeyFooter())

    def on_mount(self) -> None:
        self._say("loading")
        self.run_worker(self._load())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Textual does not know that a text box takes `/`."""
        return not (parameters == ("search",) and isinstance(self.focused, Input))

    def action_search(self) -> None:
        self._search.display, self._search.value = True, ""
        self.set_focus(self._search)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self._close_search()
        self._history.search(event.value)
        self._find(-1, here=True)

    def action_older(self) -> None:
        self._find(-1)

    def action_newer(self) -> None:
        self._find(1)

    def _find(self, step: int, here: bool = False) -> None:
        words = self._search.value
        if found := self._history.find(step, here=here):
            self._say(f'"{words}": match {found[0]} of {found[1]}')
        else:
            self._say(f'"{words}": no match' if words else "press / to search")

    def action_select(self) -> None:
        self._history.mark = self._history.row if self._history.mark is None else None
        self._history.refresh()

    def action_copy(self) -> None:
        if rows := self._history.selected:
            self.app.copy_to_clipboard("\n".join(self._history.texts[row] for row in rows))
            self._say(f"sent {count(len(rows), 'line')} to the terminal's clipboard")
            self._history.mark = None
            self._history.refresh()

    def action_back(self) -> None:
        if self._search.display:
            self._close_search()
        elif self._history.mark is not None:
            self.action_select()
        else:
            self.dismiss()

    async def _load(self) -> None:
        try:
            self._history.load(await asyncio.wrap_future(self.hub.history(self.role)))
        except TmuxError as error:
            self._say(str(error))
        else:
            self._say(count(len(self._history.texts), "line"))

    def _close_search(self) -> None:
        self.set_focus(self._history)
        self._search.display = False

    def _say(self, status: str) -> None:
        self._heading.update(one_line(f"{self.role} · history · {status}"))
