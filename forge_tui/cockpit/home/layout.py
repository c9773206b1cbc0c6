"""Places the parts of the home screen, and handles the keys that move between them."""

from typing import Any

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widget import Widget

from forge_tui.cockpit.base import KeyFooter, Page
from forge_tui.cockpit.home.banner import Banner
from forge_tui.cockpit.home.compositor import SparingCompositor
from forge_tui.cockpit.home.dock import Dock
from forge_tui.cockpit.home.header import Header
from forge_tui.cockpit.home.hints import keys_for
from forge_tui.cockpit.home.main_area import MainArea
from forge_tui.cockpit.home.needs import NeedsList
from forge_tui.cockpit.home.panel import Panel
from forge_tui.cockpit.home.panes import Panes
from forge_tui.cockpit.home.roles import RoleList
from forge_tui.cockpit.home.snapshot import Snapshot
from forge_tui.cockpit.home.subject import subject_of
from forge_tui.cockpit.home.task_keys import TaskPanel
from forge_tui.cockpit.home.tasks import TaskList
from forge_tui.cockpit.home.tile import Tile
from forge_tui.commands.overview import TaskView
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline.alert import Alert
from forge_tui.text import count


class Layout(Page[None]):
    DEFAULT_CSS = """
    Layout {
        overflow: hidden;
        #side { width: 26%; min-width: 32; max-width: 48; }
        #side Panel, Dock {
            border: round $panel-lighten-2; border-title-color: $foreground; border-subtitle-color: $idle;
        }
        #side > NeedsList.-calling { border: round $needs-you; border-title-color: $needs-you; }
        #side Panel:focus, #side > NeedsList.-calling:focus, Dock:focus-within {
            border: heavy $primary; border-title-style: bold;
        }
        RoleList { height: auto; max-height: 42%; }
        NeedsList { height: auto; max-height: 36%; }
        TaskList { height: auto; min-height: 5; max-height: 100%; }
        #rest, Panes { height: 1fr; }
        Dock { height: 34%; min-height: 8; }
        #side.-zoomed, #side.-zoomed Panel, #main.-zoomed > Dock {
            width: 1fr; max-width: 100%; height: 1fr; max-height: 100%;
        }
    }
    """
    AUTO_FOCUS = "RoleList"

    def __init__(self, workspace: Workspace, *, demo: bool) -> None:
        super().__init__(workspace)
        self._compositor = SparingCompositor()
        self.header, self.halt, self.absence = Header(demo=demo), Banner(classes="-halt"), Banner()
        self.caution = Banner(classes="-halt")
        self.roles, self.needs, self.tasks = RoleList(workspace), NeedsList(workspace), TaskList(workspace)
        self.panes, self.dock = Panes(workspace.server), Dock(workspace)
        self._rest = Vertical(self.tasks, id="rest")
        self._side = Vertical(self.roles, self.needs, self._rest, id="side")
        self.main = MainArea(workspace, self.panes, self.dock)
        self.snapshot: Snapshot | None = None
        self._focused_last: Panel[Any] = self.roles
        self.zoomed: Widget | None = None

    def compose(self) -> ComposeResult:
        yield from (self.header, self.halt, self.caution, self.absence)
        yield from (Horizontal(self._side, self.main), KeyFooter())

    @property
    def lit_task(self) -> TaskView | None:
        """The task that the lit row is about."""
        subject = self.snapshot and subject_of(self._focused_panel, self.snapshot)
        return subject.view if subject else None

    def go_to(self, panel: Panel[Any]) -> None:
        """Focus a panel. A zoom follows the focus."""
        if self.zoomed:
            self._zoom(
                self.panes if panel is self.roles else self.dock if panel.parent is self.dock else panel
            )
        self.set_focus(self.panes if self.panes.zoomed else panel)
        self.on_descendant_focus()

    def follow_selection(self) -> None:
        """Shows what the lit row is about: a preview, or else the panes."""
        panel, snapshot = self._focused_panel, self.snapshot
        subject = subject_of(panel, snapshot) if snapshot and not self.zoomed else None
        keys = keys_for(self, subject, is_task_row=isinstance(panel, TaskPanel)) if subject else ""
        previewing = self.main.show(subject, snapshot.now if snapshot else 0, keys)
        self.panes.display = not previewing and self.zoomed in (None, self.panes)
        if isinstance(row := panel.selected, Alert) and row.role and row.role != self._selected_role:
            self.roles.select_named(row.role)
        if self.panes.display:
            self.panes.select(self._selected_role)
        self.refresh_bindings()

    def close_card(self) -> bool:
        """Closes a closing card, and returns whether one was in sight."""
        return False

    def on_descendant_focus(self) -> None:
        """Follows the focus. Going to another panel closes a card, which would lie over it."""
        if (panel := self._focused_panel) is not self._focused_last:
            self._focused_last = panel
            self.close_card()
        self.follow_selection()

    def on_panel_moved(self) -> None:
        self.follow_selection()

    def on_mouse_up(self) -> None:
        """A click on what takes no focus, such as a preview, leaves the keys with the list."""
        if self.focused is None:
            self.go_to(self._focused_last)

    def on_main_area_ready(self) -> None:
        self.follow_selection()

    def on_panes_hidden(self, event: Panes.Hidden) -> None:
        title = f"Roles · {count(event.count, 'pane')} hidden" if event.count else "Roles"
        if title != self.roles.border_title:
            self.roles.border_title = title

    def on_tile_clicked(self, event: Tile.Clicked) -> None:
        """The first click selects a pane, and the next gives it the keyboard."""
        again = self.roles.selected and self.roles.selected.seat.name == event.role
        self.roles.select_named(event.role)
        self.go_to(self.roles)
        if again and not self.roles.why_not("open"):
            self.action_type_in_pane()

    def action_type_in_pane(self) -> None:
        self.follow_selection()
        if tile := self.panes.tile:
            tile.view.typing = True

    def action_select(self, number: int) -> None:
        if number > len(self.roles.all_items):
            self.app.notify(f"There is no role {number}.", severity="warning")
            return
        self.roles.select_named(self.roles.all_items[number - 1].seat.name)
        self.go_to(self.roles)

    def action_zoom(self) -> None:
        panel = self._focused_panel
        if self.zoomed:
            self._zoom(None)
        else:
            self.zoomed = panel
        self.go_to(panel)

    def action_layout(self) -> None:
        self.panes.grid = not self.panes.grid
        self.panes.fit_tiles()

    def action_back(self) -> None:
        if self.zoomed:
            self.action_zoom()
        elif self.close_card() | bool(self.absence.words or self.caution.words):
            self.absence.say("")
            self.caution.say("")
        else:
            self.go_to(self.roles)

    def action_tab(self, name: str) -> None:
        self.dock.switch(name)
        self.go_to(self.dock.panel)

    def action_log(self) -> None:
        self.action_tab("Audit")

    def action_mail(self) -> None:
        self.action_tab("Mail")

    def action_board(self) -> None:
        self.action_tab("Board")

    def action_checks(self) -> None:
        self.action_tab("Checks")

    def action_cost(self) -> None:
        self.action_tab("Cost")

    def action_needs(self) -> None:
        self.go_to(self.needs)

    def action_next_tab(self) -> None:
        self.action_tab(self.dock.beside(1))

    def action_previous_tab(self) -> None:
        self.action_tab(self.dock.beside(-1))

    def action_next_panel(self, step: int = 1) -> None:
        ring = self._ring
        self.go_to(ring[(ring.index(self._focused_panel) + step) % len(ring)])

    def action_previous_panel(self) -> None:
        self.action_next_panel(-1)

    @property
    def _ring(self) -> list[Panel[Any]]:
        return [self.roles, self.needs, self.tasks, self.dock.panel]

    @property
    def _focused_panel(self) -> Panel[Any]:
        """While the window or a text box has the focus, this stays the panel that had it last."""
        focused = self.focused
        if focused and self.panes in focused.ancestors_with_self:
            return self.roles
        return next((panel for panel in self._ring if panel is focused), self._focused_last)

    @property
    def _selected_role(self) -> str | None:
        return self.roles.selected.seat.name if self.roles.selected else None

    def _zoom(self, part: Widget | None) -> None:
        self.zoomed, self.panes.zoomed = part, part is self.panes
        for each in (self._side, self.roles, self.needs, self._rest, self.main, self.panes, self.dock):
            each.display = part is None or each in part.ancestors_with_self
        for column in (self._side, self.main):
            column.set_class(part is not None, "-zoomed")
        self.panes.fit_tiles()
        self.refresh_bindings()
