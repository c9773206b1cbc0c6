"""Shows one role's live pane in a frame that names the role and its state."""

from dataclasses import dataclass

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.message import Message
from textual.reactive import var
from textual.widgets import Static

from forge_tui.cockpit import glyphs
from forge_tui.cockpit.actions.home import PANE
from forge_tui.cockpit.actions.offers import key_of, keys_of
from forge_tui.cockpit.base import Keyed
from forge_tui.cockpit.glyphs import FAILED, IDLE, line, plain
from forge_tui.cockpit.home.cells import joined
from forge_tui.cockpit.home.header import halt_of
from forge_tui.cockpit.home.roles import state_words
from forge_tui.cockpit.home.snapshot import Snapshot
from forge_tui.cockpit.terminal import PaneHub, PaneView
from forge_tui.commands.overview import RoleView
from forge_tui.pipeline.permissions import Permissions
from forge_tui.pipeline.seat import RoleState
from forge_tui.text import tail

_QUIET = (RoleState.IDLE, RoleState.WORKING, RoleState.STARTING, RoleState.STOPPED)


class RolePane(Keyed, PaneView):
    SCOPE = PANE

    holds = var(True, init=False)
    """While the pane has the keyboard, this keeps its role from being woken.

    It ends when a dialog has been answered, and begins again with the next key. The keyboard stays in
    the pane meanwhile, so that no key turns into a command by surprise.
    """

    class HoldChanged(Message):
        """`holds` has changed."""

    @property
    def release_keys(self) -> list[str]:
        return keys_of(self.screen, PANE, PANE.actions[0])

    def allow_focus(self) -> bool:
        return self.typing

    def action_release(self) -> None:
        self.typing = False

    def watch_holds(self) -> None:
        self.post_message(self.HoldChanged())

    def watch_typing(self, typing: bool) -> None:
        super().watch_typing(typing)
        self.holds = True

    def on_key(self, event: events.Key) -> None:
        self.holds = True

    def on_paste(self, event: events.Paste) -> None:
        self.holds = True


class Tile(Vertical):
    DEFAULT_CSS = """
    Tile { border: round $panel-lighten-2; border-title-color: $foreground; border-subtitle-color: $idle; }
    Tile.-selected { border: round $primary; border-title-style: bold; }
    Tile.-selected:focus-within { border: heavy $accent; border-subtitle-color: $accent; }
    Tile > Static { display: none; dock: bottom; height: auto; max-height: 100%; padding: 0 1; }
    """

    @dataclass
    class Clicked(Message):
        role: str

    def __init__(self, role: RoleView, hub: PaneHub) -> None:
        super().__init__()
        self.role, self.view, self._last_words = role, RolePane(role.seat.name, hub), Static()
        self._said: tuple[object, ...] = ()

    def compose(self) -> ComposeResult:
        yield from (self.view, self._last_words)

    def show(self, role: RoleView, number: int, picture: Snapshot, restart_key: str) -> None:
        before, self.role, seat = self.role.seat, role, role.seat
        if self.view.typing and before.state is RoleState.BLOCKED is not seat.state:
            self.view.holds = False
        if picture.settings and (backend := picture.settings.backends.get(seat.agent)):
            self.view.shift_enter = backend.newline
        again = seat.halted or seat.state is RoleState.DEAD
        self.view.placeholder = f"{restart_key} restarts it" if again else seat.reason.capitalize()
        title = joined(
            f"{number} {seat.name}",
            glyphs.ROLE[seat.state](state_words(seat, picture.now)),
            line("⚠ bypass", FAILED) if seat.permissions == Permissions.BYPASS else None,
            line(seat.agent_label, IDLE),
            by=" · ",
        )
        note = seat.reason if seat.state not in _QUIET or seat.halted else role.task or ""
        if self.view.typing:
            key = key_of(self.screen, PANE, "release")
            note = f"press {key} to let it start" if self.holds_up(role, picture) else "typing goes here"
        # A pane that dies keeps the keyboard, or the rest of a sentence would turn into commands.
        dead = seat.state is RoleState.DEAD and not self.view.typing
        last = tail(seat.excerpt, max(3, self.size.height)) if dead else ""
        if self._said != (said := (title.plain, note, last, self.view.typing)):
            self._said, self.border_title = said, title
            self.border_subtitle = line(note) or None
            self._last_words.update(plain(last))
            self._last_words.display, self.view.display = bool(last), not last

    def holds_up(self, role: RoleView, picture: Snapshot) -> bool:
        """Says whether the role would be woken for its mail, if this tile did not have the keyboard."""
        answered = self.role.seat.state is RoleState.BLOCKED  # Then `show` is about to end the hold.
        ready = role.seat.state is RoleState.IDLE and role.new > 0 and not answered
        return ready and self.view.typing and self.view.holds and not halt_of(picture.overview)

    def on_click(self) -> None:
        if not self.view.typing:
            self.post_message(self.Clicked(self.role.seat.name))
