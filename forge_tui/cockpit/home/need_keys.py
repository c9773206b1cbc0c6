"""Opens the gate or the cause of the alert that the operator points at, from any panel of the home screen."""

from functools import partial

from forge_tui import notify
from forge_tui.cockpit.home import navigation, needs
from forge_tui.cockpit.home.layout import Layout
from forge_tui.cockpit.home.needs import NeedsList
from forge_tui.commands import alerts
from forge_tui.commands.overview import GateView
from forge_tui.pipeline.alert import Alert
from forge_tui.pipeline.alert_kinds import FAILED_MAIL


class NeedKeys(Layout):
    def action_approve(self, *, rejecting: bool = False) -> None:
        if view := self._gate:
            navigation.gate(self.app, self.workspace, view.gate.id, rejecting=rejecting)

    def action_reject(self) -> None:
        self.action_approve(rejecting=True)

    def show_gate(self, gate_id: int) -> None:
        navigation.gate(self.app, self.workspace, gate_id)

    def on_needs_list_opened(self, event: NeedsList.Opened) -> None:
        if isinstance(need := event.need, GateView):
            navigation.gate(self.app, self.workspace, need.gate.id)
        else:
            self.work(partial(alerts.waits_for_trust, self.workspace, need), partial(self._open_alert, need))

    def _open_alert(self, need: Alert, waits_for_trust: bool) -> None:
        if waits_for_trust:
            navigation.trust(self.app, self.workspace)
        elif need.kind == FAILED_MAIL:
            self.dock.mail.wanted = int(need.subject)
            self.action_tab("Mail")
        elif need.kind == notify.ALERT:
            navigation.notices(self.app, self.workspace)
        elif need.role and not needs.refused_host(need):
            self.roles.select_named(need.role)
            self.go_to(self.roles)
        elif task := self.needs.task_of(need):
            navigation.task(self.app, self.workspace, task)
        else:
            self.app.push_screen(needs.reader(need))

    @property
    def _gate(self) -> GateView | None:
        """The gate of the lit row. Where rows are not about tasks, the selected gate or the oldest."""
        panel = self._focused_panel
        row = panel.selected
        if panel is self.needs:
            return row if isinstance(row, GateView) else None
        task = None if row is None else panel.task_of(row)
        if task is None or self.snapshot is None:
            return self.needs.gate
        overview = self.snapshot.overview
        # A task in a batch waits at its leader's gate.
        leader = next((view.task.leader for view in overview.tasks if view.task.id == task), None)
        return next((view for view in overview.gates if view.gate.task in (task, leader or task)), None)
