"""The tabs under the panes."""

from typing import Any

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
from forge_tui.cockpit.home.picture import Picture
from forge_tui.daemon.workspace import Workspace

_TITLE_AT = 3
"""The column at which Textual starts a border's title."""


class Dock(Vertical):
    """Only the tab on display reads or draws anything."""

    def __init__(self, workspace: Workspace) -> None:
        self.audit, self.mail = AuditLog(workspace), MailList(workspace)
        self.tabs: dict[str, Panel[Any]] = {
            "Audit": self.audit,
            "Mail": self.mail,
            "Board": Board(workspace),
            "Checks": CheckList(workspace),
            "Cost": CostTable(workspace),
        }
        super().__init__(*self.tabs.values())
        self._picture: Picture | None = None
        self._labels: list[Content] = []
        self._said: tuple[object, ...] = ()
        self.switch("Audit")

    @property
    def panel(self) -> Panel[Any]:
        return self.tabs[self.tab]

    def show(self, picture: Picture) -> None:
        self._picture = picture
        self.panel.show(picture)
        self._label()

    def switch(self, tab: str) -> None:
        self.tab = tab
        for name, panel in self.tabs.items():
            panel.display = name == tab
        if self._picture:
            self.show(self._picture)

    def beside(self, step: int) -> str:
        names = list(self.tabs)
        return names[(names.index(self.tab) + step) % len(names)]

    def on_panel_moved(self) -> None:
        self._label()

    async def on_click(self, event: events.Click) -> None:
        x, y = event.screen_offset - self.region.offset
        edge = _TITLE_AT
        for name, label in zip(self.tabs, self._labels, strict=False):
            if y == 0 and edge <= x < edge + label.cell_length:
                await self.app.run_action(f"tab('{name}')", self.screen)
            edge += label.cell_length

    def _label(self) -> None:
        failed = sum(role.failed for role in self._picture.overview.roles) if self._picture else 0
        status = self.audit.status if self.panel is self.audit else ""
        if self._said == (self.tab, failed, status):
            return
        self._said, self._labels = (self.tab, failed, status), []
        for name in self.tabs:
            label = Content.styled(f" {name} ", "bold reverse" if name == self.tab else f"not bold {IDLE}")
            self._labels.append(
                label + Content.styled(f"✗{failed} ", FAILED) if failed and name == "Mail" else label
            )
        self.border_title, self.border_subtitle = (
            Content().join(self._labels),
            line(status) if status else None,
        )
