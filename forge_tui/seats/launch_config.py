"""Works out what a seat is launched with, and when it must be launched again."""

import contextlib
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

from forge_tui import process
from forge_tui.agents.backend import Backend
from forge_tui.checks.catalog import command_lines
from forge_tui.config.network import Network, read_network
from forge_tui.config.project import RoleSettings
from forge_tui.engine import assignments
from forge_tui.engine.settings import Settings, check_settings
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ConfigError
from forge_tui.pipeline.pack import MemoryAccess, Pack, Stage
from forge_tui.pipeline.permissions import Permissions
from forge_tui.pipeline.seat import Seat
from forge_tui.pipeline.task import Task
from forge_tui.seats.agent_choice import USUAL, Choice, choose

_TOOLS = {
    MemoryAccess.OFF: (),
    MemoryAccess.READ: ("memory_search", "memory_get"),
    MemoryAccess.WRITE: ("memory_search", "memory_get", "memory_save"),
}


@dataclass(frozen=True)
class LaunchConfig:
    backend: Backend
    role: RoleSettings
    prompt: str
    model: str
    permissions: Permissions
    allow: tuple[str, ...]
    feedback_on_stop: bool
    memory_tools: tuple[str, ...]
    checks: tuple[str, ...] = ()
    """Those of `allow` that are the checks' command lines."""
    networks: tuple[Network, ...] = ()
    """forge.toml's and the user's, if either fences the network."""

    @property
    def digest(self) -> str:
        parts = (
            self.backend.name,
            self.backend.command,
            self.role,
            self.prompt,
            self.model,
            self.permissions,
        )
        own = (self.allow, self.feedback_on_stop, self.memory_tools) if self.backend.bundled else ()
        return hashlib.sha256(repr((parts, own, *self.networks)).encode()).hexdigest()[:16]


def launch_config_for(settings: Settings, pack: Pack, stage: Stage, choice: Choice = USUAL) -> LaunchConfig:
    role, backend = settings.role_at(stage), choice.fallback or settings.backend(stage)
    model = choice.stronger_model or role.model or stage.model
    if choice.fallback:
        # Both were written for another CLI.
        role, model = replace(role, args=()), ""
    checks = tuple(command_lines(check_settings(pack)))
    networks = (settings.config.network, read_network(settings.user))
    return LaunchConfig(
        backend=backend,
        role=role,
        prompt=stage.prompt,
        model=model,
        permissions=Permissions.READ_ONLY if stage.read_only and not stage.owns else role.permissions,
        allow=(*checks, *role.allow),
        checks=checks,
        feedback_on_stop=stage.feedback_on_stop,
        memory_tools=_TOOLS[stage.memory] if backend.has_mcp else (),
        networks=networks if any(network.listed for network in networks) else (),
    )


def upcoming_task(workspace: Workspace, role: str) -> Task | None:
    """The task that the role holds, or else the one that it would take next."""
    store = workspace.store
    first = store.assignment(role) or next(iter(assignments.offered(store, role, 1)), None)
    return store.tasks.get(first.task) if first and first.task else None


def upcoming_stage(workspace: Workspace, settings: Settings, role: str) -> tuple[Pack, Stage]:
    store = workspace.store
    if task := upcoming_task(workspace, role):
        return store.pack(task), store.pack(task).stages[task.stage]
    role = seat.role if (seat := store.seat(role)) else role
    for pack in _packs_in_use(workspace, settings):
        for stage in pack.stages:
            if stage.is_role and stage.name == role:
                return pack, stage
    raise ConfigError(f'No pack has a role "{role}" any more. Put it back, or reroute or drop its mail.')


def upcoming_backend(workspace: Workspace, settings: Settings, seat: Seat) -> Backend:
    """The agent that the seat would be launched with now."""
    stage = upcoming_stage(workspace, settings, seat.name)[1]
    return choose(workspace.store, settings, seat, stage, None).fallback or settings.backend(stage)


def _packs_in_use(workspace: Workspace, settings: Settings) -> Iterator[Pack]:
    store = workspace.store
    yield settings.pack
    yield from map(store.pack, store.live_tasks())
    # A finished task's copy of the default pack is only an older version of it.
    yield from (pack for pack in map(store.pack, store.tasks.newest(200)) if pack.name != settings.pack.name)


def obstacle(workspace: Workspace, settings: Settings, role: str) -> str | None:
    """Say why the role cannot be launched, or return None if it can."""
    try:
        pack, stage = upcoming_stage(workspace, settings, role)
        return next(iter(settings.missing_programs(replace(pack, stages=(stage,)))), None)
    except ConfigError as error:
        return str(error)


def must_relaunch(workspace: Workspace, settings: Settings, seat: Seat, task: Task, *, at_once: bool) -> bool:
    """Whether the task needs another prompt or a fresh context.

    `at_once`: the task is being asked for right now. If that is by a script outside a custom agent's
    pane, the agent's context is not where the task is going, and the script gets it without a wait.
    """
    if seat.pid is None:
        return False
    pack = workspace.store.pack(task)
    stage = pack.stages[task.stage]
    wanted = launch_config_for(settings, pack, stage, choose(workspace.store, settings, seat, stage, task))
    used = wanted.role.fresh_context and seat.context not in (None, task.id)
    return wanted.digest != seat.recipe or (
        used and (wanted.backend.bundled or not at_once or _asks(seat.pid))
    )


def can_fall_back(workspace: Workspace, settings: Settings, seat: Seat) -> bool:
    """Whether a seat that a usage limit holds up has another agent to go on with."""
    if not settings.config.role(seat.role).fallback:
        return False
    with contextlib.suppress(ConfigError):
        return upcoming_backend(workspace, settings, seat).name != seat.agent
    return False


def _asks(pid: int) -> bool:
    """Whether a helper is running under this process."""
    import psutil

    with contextlib.suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            if any("forge_tui.helper" in word for word in process.arguments(child.pid)):
                return True
    return False
