"""Lists the names of each kind in the project at a folder, for a shell to complete. It writes nothing."""

from collections.abc import Iterable
from pathlib import Path

from forge_tui.commands import goals as goal_commands
from forge_tui.commands import names
from forge_tui.commands.packs import agent_names, config_at
from forge_tui.config.packs import known_packs
from forge_tui.engine import seating
from forge_tui.engine.settings import load_settings
from forge_tui.engine.workspace import Workspace
from forge_tui.store.database import FILE

_MOST_TASKS = 500


def tasks(folder: Path) -> Iterable[str]:
    workspace = _with_store(folder)
    return [task.name for task in workspace.store.tasks.newest(_MOST_TASKS)] if workspace else ()


def goals(folder: Path) -> Iterable[str]:
    workspace = _with_store(folder)
    return [goal.name for goal in goal_commands.every_goal(workspace)] if workspace else ()


def numbered(kind: names.Numbered, folder: Path) -> Iterable[str]:
    workspace = _with_store(folder)
    known = names.known(workspace, kind) if workspace else ()
    return [next(filter(None, it.names), str(it.id)) for it in known]


def roles(folder: Path) -> Iterable[str]:
    settings, workspace = load_settings(_root(folder)), _with_store(folder)
    seats = seating.planned(workspace, settings) if workspace else ()
    return [*settings.pack.roles, *(seat.name for seat in seats)]


def packs(folder: Path) -> Iterable[str]:
    return known_packs(_root(folder))


def agents(folder: Path) -> Iterable[str]:
    return agent_names(config_at(_root(folder)))


def checks(folder: Path) -> Iterable[str]:
    return load_settings(_root(folder)).pack.all_checks


def _root(folder: Path) -> Path:
    return Workspace.find(folder).root


def _with_store(folder: Path) -> Workspace | None:
    workspace = Workspace.find(folder)
    return workspace if (workspace.state / FILE).exists() else None
