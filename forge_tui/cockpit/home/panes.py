"""The roles' live panes: as many tiles as fit, always with the selected one among them."""

import math
from dataclasses import dataclass

from textual import events
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from forge_tui.cockpit import glyphs
from forge_tui.cockpit.actions.home import PANE, ROLE, ROLES
from forge_tui.cockpit.actions.offers import key_of, keys_of
from forge_tui.cockpit.base import Keyed
from forge_tui.cockpit.glyphs import FAILED, IDLE, line, plain
from forge_tui.cockpit.home.cells import joined
from forge_tui.cockpit.home.picture import Picture
from forge_tui.cockpit.home.roles import state_words, why_no_keyboard
from forge_tui.cockpit.terminal import PaneHub, PaneView
from forge_tui.commands.overview import RoleView
from forge_tui.pipeline.permissions import Permissions
from forge_tui.pipeline.seat import RoleState
from forge_tui.text import tail

_LEAST = (38, 8)
"""A smaller tile shows too little to be worth its place."""
_QUIET = (RoleState.IDLE, RoleState.WORKING, RoleState.STARTING, RoleState.STOPPED)


class RolePane(Keyed, PaneView):
    SCOPE = PANE

    @property
    def release_keys(self) -> list[str]:
        return keys_of(self.screen, PANE, PANE.actions[0])

    def allow_focus(self) -> bool:
        return self.typing

    def action_release(self) -> None:
        self.typing = False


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

    def show(self, role: RoleView, number: int, picture: Picture, restart_key: str) -> None:
        self.role, seat = role, role.seat
        if picture.settings and (backend := picture.settings.backends.get(seat.agent)):
            self.view.shift_enter = backend.newline
        again = seat.halted or seat.state is RoleState.DEAD
        self.view.placeholder = f"{restart_key} restarts it" if again else seat.reason.capitalize()
        title = joined(
            f"{number} {seat.name}",
            glyphs.ROLE[seat.state](state_words(seat, picture.now)),
            line("⚠ bypass", FAILED) if seat.permissions == Permissions.BYPASS else None,
            line(seat.agent, IDLE),
            by=" · ",
        )
        note = seat.reason if seat.state not in _QUIET or seat.halted else role.task or ""
        # A pane that dies keeps the keyboard, or the rest of a sentence would turn into commands.
        dead = seat.state is RoleState.DEAD and not self.view.typing
        last = tail(seat.excerpt, max(3, self.size.height)) if dead else ""
        if self._said != (said := (title.plain, note, last, self.view.typing)):
            self._said, self.border_title = said, title
            self.border_subtitle = Content("typing goes here") if self.view.typing else line(note) or None
            self._last_words.update(plain(last))
            self._last_words.display, self.view.display = bool(last), not last

    def on_click(self) -> None:
        if not self.view.typing:
            self.post_message(self.Clicked(self.role.seat.name))


class Panes(Keyed, Container):
    """It takes focus only while it is zoomed, in place of the list of roles."""

    SCOPE = ROLES
    DEFAULT_CSS = "Panes { layout: grid; }"

    def __init__(self, hub: PaneHub) -> None:
        super().__init__()
        self.hub, self.tiles = hub, dict[str, Tile]()
        self.grid, self.zoomed = True, False
        self._selected: str | None = None

    @property
    def tile(self) -> Tile | None:
        return self.tiles.get(self._selected or "")

    def show(self, picture: Picture) -> None:
        roles = {role.seat.name: role for role in picture.overview.roles}
        if list(roles) != list(self.tiles):
            for name in self.tiles.keys() - roles.keys():
                self.tiles[name].remove()
            self.tiles = {name: self.tiles.get(name) or Tile(role, self.hub) for name, role in roles.items()}
            self.mount_all([tile for tile in self.tiles.values() if tile.parent is None])
            order = {tile: place for place, tile in enumerate(self.tiles.values())}
            self.sort_children(key=lambda tile: order.get(tile, 0))  # type: ignore[call-overload]
            self.fit_tiles()
        for number, (name, tile) in enumerate(self.tiles.items(), 1):
            tile.show(roles[name], number, picture, key_of(self.screen, ROLE, "restart"))

    def select(self, role: str | None) -> None:
        if role != self._selected:
            self._selected = role
            self.fit_tiles()

    def fit_tiles(self) -> None:
        names = list(self.tiles)
        columns, rows = grid(len(names), *self.size) if self.grid and not self.zoomed else (1, 1)
        place, page = names.index(self._selected) if self._selected in names else 0, columns * rows
        first = max(0, min(place // page * page, len(names) - page))
        self.styles.grid_size_columns, self.styles.grid_size_rows = columns, rows
        for number, (name, tile) in enumerate(self.tiles.items()):
            tile.display = first <= number < first + page
            tile.set_class(name == self._selected, "-selected")
            tile.styles.column_span = 1 + page - len(names) if number == len(names) - 1 < page else 1

    def allow_focus(self) -> bool:
        return self.zoomed

    def on_resize(self, _: events.Resize) -> None:
        self.fit_tiles()

    def why_not(self, action: str) -> str | None:
        return why_no_keyboard(self.tile.role if self.tile else None)

    async def action_open(self) -> None:
        await self.app.run_action("type_in_pane", self.screen)


def grid(tiles: int, width: int, height: int) -> tuple[int, int]:
    """Columns and rows: the most tiles that fit, in the shape nearest to an 80 by 24 terminal's."""

    def merit(shape: tuple[int, int]) -> tuple[int, float]:
        columns, rows = shape
        return min(tiles, columns * rows), min(width / columns / 80, height / rows / 20)

    most_rows = max(1, height // _LEAST[1])
    shapes = [(n, min(most_rows, math.ceil(tiles / n))) for n in range(1, min(tiles, width // _LEAST[0]) + 1)]
    return max(shapes, key=merit, default=(1, 1))
