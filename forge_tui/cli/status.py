"""The `status` command, and the tables of roles, tasks and gates that other commands print too."""

import time
from collections.abc import Iterable

from forge_tui.cli import colour, shapes
from forge_tui.cli.layout import table
from forge_tui.cli.registry import Invocation, command, warn
from forge_tui.clock import span
from forge_tui.commands.overview import GateView, Overview, RoleView, TaskView, overview
from forge_tui.engine import daemon_lock, sandbox_status
from forge_tui.engine.settings import Settings, load_settings
from forge_tui.errors import ConfigError


def current(call: Invocation) -> Overview:
    settings = _settings(call)
    return overview(call.workspace, settings.pack if settings else None, settings)


def _settings(call: Invocation) -> Settings | None:
    workspace = call.workspace
    try:
        return load_settings(workspace.root)
    except ConfigError as error:
        # A running daemon keeps its last good config, so there is still something true to show.
        if daemon_lock.holder(workspace.state) is None:
            raise
        warn(f"forge-tui: {error}")
        return None


@command("status", "Show roles, tasks and what needs you.", reads_only=True)
def status(call: Invocation) -> None:
    settings = _settings(call)
    now = overview(call.workspace, settings.pack if settings else None, settings)
    sandbox = sandbox_status.status(call.workspace, settings) if settings else None
    data = {
        "daemon": now.daemon.pid if now.daemon else None,
        "roles": [shapes.role(view) for view in now.roles],
        "tasks": [shapes.task(view) for view in now.tasks],
        "gates": [shapes.gate(view) for view in now.gates],
        "alerts": [shapes.alert(alert) for alert in now.alerts],
        "paused": now.paused,
        "sandbox": sandbox and {"confined": sandbox.confined, "detail": sandbox.sentence},
    }
    daemon = (
        f"Daemon: process {now.daemon.pid}, in the {now.daemon.mode}" if now.daemon else "Daemon: not running"
    )
    shown = [view for view in now.tasks if view.task.live or view in now.tasks[-5:]]
    alerts = ((alert.kind, span(time.time() - alert.opened), alert.text) for alert in now.alerts)
    parts = (
        daemon + ("; the swarm is paused" if now.paused else ""),
        sandbox.sentence if sandbox and not sandbox.confined else "",
        roles_table(now.roles),
        tasks_table(shown),
        gates_table(now.gates, ""),
        table(("needs you", "age", "what"), alerts),
    )
    call.report(data, colour.joined(parts, "\n\n"))


def roles_table(roles: Iterable[RoleView]) -> str:
    def row(view: RoleView) -> tuple[object, ...]:
        agent = view.seat.agent_label + (" (bypass)" if view.seat.permissions == "bypass" else "")
        return view.seat.name, view.seat.state, agent or None, view.new, view.task, view.seat.reason

    return table(("role", "state", "agent", "mail", "task", "why"), map(row, roles))


def tasks_table(tasks: Iterable[TaskView]) -> str:
    rows = ((view.task.name, view.label, view.stage, view.why) for view in tasks)
    return table(("task", "state", "stage", "why"), rows, "No tasks. Add one with `forge-tui task add`.")


def gates_table(gates: Iterable[GateView], empty: str) -> str:
    rows = ((v.gate.id, v.gate.kind, v.task, v.gate.text.partition("\n")[0]) for v in gates)
    return table(("gate", "kind", "task", "what"), rows, empty)
