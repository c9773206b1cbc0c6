"""Arranges the roles' live panes in as many tiles as fit. The selected one is always among them."""

import math
from dataclasses import dataclass

from textual import events
from textual.containers import Container
from textual.geometry import Size
from textual.message import Message

from forge_tui.cockpit import terminal
from forge_tui.cockpit.actions.home import ROLE, ROLES
from forge_tui.cockpit.actions.offers import key_of
from forge_tui.cockpit.base import Keyed
from forge_tui.cockpit.home.roles import why_no_keyboard
from forge_tui.cockpit.home.snapshot import Snapshot
from forge_tui.cockpit.home.tile import Tile
from forge_tui.pipeline.seat import RoleState
from forge_tui.tmux.server import Server

_LEAST = (38, 8)
"""A smaller tile shows too little to be worth its place."""
_TO_TYPE_IN = (82, 16)
"""A narrower tile pans sideways, and a lower one cuts off an agent's dialogs. The frame is included."""


class Panes(Keyed, Container):
    """The grid of panes. It takes focus only while it is zoomed, in place of the list of roles."""

    SCOPE = ROLES
    DEFAULT_CSS = "Panes { layout: grid; }"

    @dataclass
    class Hidden(Message):
        """How many seats have a pane that does not fit."""

        count: int

    def __init__(self, server: Server) -> None:
        super().__init__()
        self.hub = terminal.PaneHub(server)
        self.tiles: dict[str, Tile] = {}
        self.grid, self.zoomed = True, False
        self._selected: str | None = None
        self._resting: set[str] = set()
        """The further seats that have no pane to show. Only the selected one gets a tile."""
        self._room = Size()
        """The size when it was last shown and not zoomed."""

    def on_unmount(self) -> None:
        self.hub.close()

    @property
    def tile(self) -> Tile | None:
        return self.tiles.get(self._selected or "")

    @property
    def is_cramped(self) -> bool:
        """Says whether the tiles are too small to type in. It does not wait for them to be laid out."""
        columns, rows = grid(len(self._names), *self._room) if self.grid else (1, 1)
        return self._room.width // columns < _TO_TYPE_IN[0] or self._room.height // rows < _TO_TYPE_IN[1]

    @property
    def _names(self) -> list[str]:
        return [name for name in self.tiles if name not in self._resting or name == self._selected]

    def show(self, picture: Snapshot) -> None:
        roles = {role.seat.name: role for role in picture.overview.roles}
        further = [role.seat for role in roles.values() if role.seat.is_further]
        resting = {seat.name for seat in further if seat.state is RoleState.STOPPED and not seat.halted}
        if list(roles) != list(self.tiles) or resting != self._resting:
            self._resting = resting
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
        names = self._names
        columns, rows = grid(len(names), *self._room) if self.grid and not self.zoomed else (1, 1)
        place, page = names.index(self._selected) if self._selected in names else 0, columns * rows
        first = max(0, min(place // page * page, len(names) - page))
        self.styles.grid_size_columns, self.styles.grid_size_rows = columns, rows
        shown = names[first : first + page]
        for name, tile in self.tiles.items():
            tile.display = name in shown
            tile.set_class(name == self._selected, "-selected")
            tile.styles.column_span = 1 + page - len(shown) if [name] == shown[-1:] else 1
        self.post_message(self.Hidden(len(names) - len(shown)))

    def allow_focus(self) -> bool:
        return self.zoomed

    def on_resize(self, _: events.Resize) -> None:
        if self.size and not self.zoomed:
            self._room = self.size
        self.fit_tiles()

    def why_not(self, action: str) -> str | None:
        return why_no_keyboard(self.tile.role if self.tile else None)

    async def action_open(self) -> None:
        await self.app.run_action("type_in_pane", self.screen)


def grid(tiles: int, width: int, height: int) -> tuple[int, int]:
    """Returns the columns and rows that fit the most tiles, each shaped most like a terminal."""

    def merit(shape: tuple[int, int]) -> tuple[int, float]:
        columns, rows = shape
        return min(tiles, columns * rows), min(width / columns / 80, height / rows / 20)

    most_rows = max(1, height // _LEAST[1])
    shapes = [(n, min(most_rows, math.ceil(tiles / n))) for n in range(1, min(tiles, width // _LEAST[0]) + 1)]
    return max(shapes, key=merit, default=(1, 1))
