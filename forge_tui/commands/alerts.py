"""Lists and dismisses alerts, which are the things besides gates that need the operator."""

import contextlib

from forge_tui.engine import transitions, trust
from forge_tui.engine.settings import load_settings
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ConfigError, ForgeError
from forge_tui.pipeline.alert import Alert
from forge_tui.pipeline.alert_kinds import CONFIG, NETWORK
from forge_tui.store.audit import OPERATOR
from forge_tui.store.audit_kinds import AuditKind


def dismiss(workspace: Workspace, identity: str | int) -> Alert:
    """Closes an alert. It is raised again if its cause still stands, unless it is about a refused host."""
    store = workspace.store
    with store.transaction():
        alert = store.alerts.lookup(identity)
        if alert is None or alert.resolved is not None:
            raise ForgeError(f'There is no open alert "{identity}". `forge-tui alert list` shows them.')
        store.audit.record(AuditKind.DISMISSED, OPERATOR, alert.text, role=alert.role)
        store.resolve(alert.kind, alert.subject)
        if alert.kind == NETWORK:
            from forge_tui.commands import network

            network.deny(workspace, alert.subject)
    return alert


def listing(workspace: Workspace) -> list[Alert]:
    return workspace.store.open_alerts()


def waits_for_trust(workspace: Workspace, alert: Alert) -> bool:
    """Says whether the config or the task that an alert is about has commands that are not trusted yet."""
    commands: list[str] = []
    if alert.kind == CONFIG:
        with contextlib.suppress(ConfigError):
            commands = trust.needed(workspace, load_settings(workspace.root))
    elif alert.kind == transitions.WAITING:
        for task in workspace.store.live_tasks():
            if str(task.id) == alert.subject:
                commands = trust.pack_commands(workspace.store.pack(task))
    return bool(trust.untrusted(workspace, commands))
