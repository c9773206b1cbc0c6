"""Gives a pane the keyboard and takes it back, and tells the daemon which role it must not wake."""

import threading
from dataclasses import replace

from forge_tui.cockpit.actions.home import PANE
from forge_tui.cockpit.actions.offers import key_of
from forge_tui.cockpit.home.layout import Layout
from forge_tui.cockpit.home.panel import Commanding
from forge_tui.cockpit.home.snapshot import Snapshot
from forge_tui.cockpit.home.tile import Tile
from forge_tui.cockpit.terminal import PaneView
from forge_tui.commands import roles
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline.alert import Alert


class PaneKeys(Commanding, Layout):
    def __init__(self, workspace: Workspace, *, demo: bool) -> None:
        super().__init__(workspace, demo=demo)
        self._recording = threading.Lock()
        self._held: str | None = None
        self._zoomed_to_type = False

    @property
    def typing_in(self) -> Tile | None:
        return next((tile for tile in self.panes.tiles.values() if tile.view.typing), None)

    def action_type_in_pane(self) -> None:
        if not self.zoomed and self.panes.is_cramped:
            self._zoomed_to_type = True
            self.action_zoom()
        super().action_type_in_pane()
        self.follow_selection()
        self._record_hold()

    def on_pane_view_released(self, event: PaneView.Released) -> None:
        if self.focused in (event.view, None) and not event.view.typing:
            self.go_to(self.roles)
        if self._zoomed_to_type and not self.typing_in:
            self._zoomed_to_type = False
            if self.zoomed:
                self.action_zoom()
        self._record_hold()

    def on_role_pane_hold_changed(self) -> None:
        self._record_hold()

    def on_pane_view_undelivered(self, event: PaneView.Undelivered) -> None:
        self.app.notify(f"Not typed: {event.reason}", severity="error")

    def with_keyboard_alert(self, snapshot: Snapshot) -> Snapshot:
        """Adds an alert if work waits only for this cockpit's keyboard.

        The daemon's own comes later, because it is also sent as a notice, and it cannot know the key.
        """
        view, tile = snapshot.overview, self.typing_in
        role = next((role for role in view.roles if tile and role.seat.name == tile.view.role), None)
        if not (tile and role and tile.holds_up(role, snapshot)):
            return snapshot
        name, key = role.seat.name, key_of(self, PANE, "release")
        words = f"Press {key} to let it start: {name} is not woken while you have its keyboard."
        alert = Alert("draft", name, words, role=name, opened=snapshot.now)
        others = (each for each in view.alerts if (each.kind, each.subject) != (alert.kind, name))
        return replace(snapshot, overview=replace(view, alerts=(alert, *others)))

    def _record_hold(self) -> None:
        tile = self.typing_in
        self._held = tile.view.role if tile and tile.view.holds else None

        def record() -> None:
            # Workers may run out of order, so each records what is true when its turn comes.
            with self._recording:
                roles.set_typing(self.workspace, self._held)

        self.command(record)
