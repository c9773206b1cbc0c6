"""Lists the commands that a repository's config would run, and blocks those not yet trusted."""

import contextlib
import json
import time
from collections.abc import Iterable, Mapping
from typing import Any

from forge_tui.checks.catalog import command_lines, is_hidden, only_enabled
from forge_tui.config.packs import known_packs
from forge_tui.config.project import SandboxMode
from forge_tui.config.table import Table
from forge_tui.config.triggers import Trigger
from forge_tui.engine.fence import trust_line
from forge_tui.engine.settings import Settings, check_settings
from forge_tui.engine.swarmforge.quality_tools import with_detected_checks
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ConfigError
from forge_tui.pipeline.pack import Flow, Pack
from forge_tui.pipeline.shared import is_shared
from forge_tui.store.audit import OPERATOR
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.text import one_line

_SHARED = "flow: shared, with no sandbox"
_TRIGGER = "trigger: "
_CLUSTER = ("scheduler", "worker_setup")
_POWERS = ("args", "permissions", "allow", "env", "pass_env")


class Untrusted(ConfigError):
    def __init__(self, commands: list[str]) -> None:
        shown = "".join(f"\n  {one_line(command, 300)}" for command in commands)
        super().__init__(
            f"This repository's config would run commands that you have not trusted yet:{shown}\n"
            "Read them, then run `forge-tui trust`."
        )


def pack_commands(pack: Pack) -> list[str]:
    return _check_commands(check_settings(pack))


def _check_commands(checks: Mapping[str, Table]) -> list[str]:
    found = [f"check: {line}" for line in command_lines(checks)]
    hidden = (table for name, table in only_enabled(checks).items() if is_hidden(name, table))
    found += [f"hidden tests from: {table.word('folder')}" for table in hidden]
    return found + [
        f"{key}: {table.word(key)}"
        for table in only_enabled(checks).values()
        for key in _CLUSTER
        if key in table
    ]


def config_commands(settings: Settings) -> list[str]:
    shared = [_SHARED] if settings.pack.flow is Flow.SHARED and not settings.config.conf else []
    return list(dict.fromkeys(written_commands(settings) + pack_commands(settings.pack) + shared))


def needed(workspace: Workspace, settings: Settings) -> list[str]:
    """The commands that must be trusted before a daemon starts.

    A SwarmForge conf counts too if it appears after roles have run here, because it ends their sandbox.
    """
    seats = workspace.store.seats.all() if settings.config.conf else []
    swapped = any(
        seat.launched and not is_shared(seat) and seat.name in settings.pack.roles for seat in seats
    )
    return config_commands(settings) + ([_SHARED] if swapped else [])


def written_commands(settings: Settings) -> list[str]:
    """What forge.toml itself would run, or let an agent do."""
    table = settings.config.table
    found = [f"setup: {settings.config.setup}"] if settings.config.setup else []
    found += [f"teardown: {settings.config.teardown}"] if settings.config.teardown else []
    if environment := table.table("environment").data:
        found.append(f"install what each commit declares: {_plain(environment)}")
    found += [f"agent {name}: {_plain(agent.data)}" for name, agent in table.named("agents").items()]
    for name, role in {"*": table, **table.named("roles")}.items():
        if powers := {key: role.data[key] for key in _POWERS if key in role}:
            found.append(f"role {name}: {_plain(powers)}")
        if "prompt" in role:
            found.append(f"role {name} reads: {role.word('prompt')}")
    if settings.config.sandbox is SandboxMode.OFF:
        found.append("sandbox: off")
    found += [f"sandbox path: {path}" for path in settings.config.sandbox_paths]
    found += map(trust_line, settings.config.network.allow_hosts)
    if "hosting" in table:
        found.append(f"hosting: {_plain(table.table('hosting').data)}")
    found += map(trigger_line, settings.config.triggers)
    return found + _check_commands(table.named("checks"))


def trigger_line(trigger: Trigger) -> str:
    return _TRIGGER + _plain(trigger.table.data)


def all_commands(workspace: Workspace, settings: Settings) -> list[str]:
    """The commands that a daemon needs, with those of the project's other packs and of live tasks."""
    found = needed(workspace, with_detected_checks(settings))
    for name, folder in known_packs(workspace.root).items():
        if folder.is_relative_to(workspace.root):
            # A broken pack runs nothing, and is reported when a task names it.
            with contextlib.suppress(ConfigError):
                found += pack_commands(settings.pack_named(name))
    for task in workspace.store.live_tasks():
        found += pack_commands(workspace.store.pack(task))
    return list(dict.fromkeys(found))


def untrusted(workspace: Workspace, commands: Iterable[str]) -> list[str]:
    return [command for command in commands if not workspace.store.values.trusted(command).get()]


def require(workspace: Workspace, commands: Iterable[str]) -> None:
    if missing := untrusted(workspace, commands):
        raise Untrusted(missing)


def accept(workspace: Workspace, commands: Iterable[str]) -> list[str]:
    """Trust these commands, and return those that were new."""
    with workspace.store.transaction():
        new = untrusted(workspace, commands)
        for command in new:
            workspace.store.values.trusted(command).set(True)
            if command.startswith(_TRIGGER):
                workspace.store.triggers.trusted_at(command).set(time.time())
        if new:
            workspace.store.audit.record(AuditKind.TRUSTED, OPERATOR, "; ".join(new))
    return new


def _plain(data: Mapping[str, Any]) -> str:
    return json.dumps(data, sort_keys=True, ensure_ascii=False, default=str)
