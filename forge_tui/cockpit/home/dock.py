"""Holds the tabs under the panes, and switches between them."""

from typing import Any, cast

from textual import events
from textual.containers import Vertical
from textual.content import Content

from forge_tui.cockpit.glyphs import FAILED, IDLE, line
from forge_tui.cockpit.home.audit import AuditLog
from forge_tui.cockpit.home.board import Board
from forge_tui.cockpit.home.checks import CheckList
from forge_tui.cockpit.home.cost import CostTable
from forge_tui.cockpit.home.mail import MailList
from forge_tui.cockpit.home.panel import Panel
from forge_tui.cockpit.home.snapshot import Snapshot
from forge_tui.engine.workspace import Workspace

_TITLE_AT = 3
"""The column at which Textual starts a border's title."""
TABS: dict[str, type[Panel[Any]]] = {
    "Audit": AuditLog,
    "Mail": MailList,
    "Board": Board,
    "Checks": CheckList,
    "Cost": CostTable,
}


class Dock(Vertical):
    """Holds the tabs. Each is made when first shown, and only the one on display reads anything."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self.audit = workspace, AuditLog(workspace)
        self._made: dict[str, Panel[Any]] = {"Audit": self.audit}
        super().__init__(self.audit)
        self._snapshot: Snapshot | None = None
        self._labels: list[Content] = []
        self._said: tuple[object, ...] = ()
        self.switch("Audit")

    @property
    def panel(self) -> Panel[Any]:
        return self._made[self.tab]

    @property
    def mail(self) -> MailList:
        return cast(MailList, self._tab("Mail"))

    def show(self, picture: Snapshot) -> None:
        self._snapshot = picture
        self.panel.show(picture)
        self._label()

    def switch(self, tab: str) -> None:
        self.tab, shown = tab, self._tab(tab)
        for panel in self._made.values():
            panel.display = panel is shown
        if self._snapshot:
            self.show(self._snapshot)

    def beside(self, step: int) -> str:
        names = list(TABS)
        return names[(names.index(self.tab) + step) % len(names)]

    def on_panel_moved(self) -> None:
        self._label()

    async def on_click(self, event: events.Click) -> None:
        x, y = event.screen_offset - self.region.offset
        edge = _TITLE_AT
        for name, label in zip(TABS, self._labels, strict=False):
            if y == 0 and edge <= x < edge + label.cell_length:
                await self.app.run_action(f"tab('{name}')", self.screen)
            edge += label.cell_length

    def _tab(self, name: str) -> Panel[Any]:
        if name not in self._made:
            self._made[name] = TABS[name](self._workspace)
            self.mount(self._made[name])
        return self._made[name]

    def _label(self) -> None:
        view = self._snapshot.overview if self._snapshot else None
        failed = {
            "Mail": sum(role.failed for role in view.roles) if view else 0,
            "Checks": sum(task.failure is not None for task in view.tasks) if view else 0,
        }
        status = self.audit.status if self.panel is self.audit else ""
        if self._said == (self.tab, failed, status):
            return
        self._said, self._labels = (self.tab, failed, status), []
        for name in TABS:
            label = Content.styled(f" {name} ", "bold reverse" if name == self.tab else f"not bold {IDLE}")
            number = failed.get(name)
            self._labels.append(label + Content.styled(f"✗{number} ", FAILED) if number else label)
        self.border_title, self.border_subtitle = (
            Content().join(self._labels),
            line(status) if status else None,
        )
