"""Reads and edits the user's list of projects, and reads the `[forge]` table that applies to all of them."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path

from forge_tui.config.folders import state_folder
from forge_tui.config.project import SandboxMode
from forge_tui.config.ssh_address import Host, address_of
from forge_tui.config.table import Table
from forge_tui.errors import ConfigError, ForgeError, suggest
from forge_tui.files import write_atomically
from forge_tui.locks import locked
from forge_tui.text import one_line

FORMAT = 2
_LOCAL_FORMAT = 1
"""A list with no project on another machine keeps this format, which the first release reads."""
LIEUTENANT = "lieutenant"
MISSION = "mission.md"
_NAME = re.compile(r"\w[\w.+-]{0,63}")


@dataclass(frozen=True)
class LieutenantSettings:
    agent: str
    model: str
    sandbox: SandboxMode
    sandbox_paths: tuple[str, ...]


@dataclass(frozen=True)
class ForgeSettings:
    max_agents: int
    """Zero is no limit."""
    lieutenant: LieutenantSettings
    max_checks: int = 0
    """How many runs of checks go at once. Zero is no limit."""
    programs: Mapping[str, str] = field(default_factory=dict)
    """Where forge-tui is on another machine, by that host's name."""


@dataclass(frozen=True)
class Project:
    name: str
    path: Path
    host: Host | None = None
    """The other machine that it is on. Its path is then that machine's, and may begin with `~`."""

    @property
    def address(self) -> str:
        """Its folder, or its `ssh://` address."""
        return address_of(self.host, self.path) if self.host else str(self.path)


def forge_settings(user: Table) -> ForgeSettings:
    table = user.table("forge")
    table.only(("max_agents", "max_checks", "hosts", LIEUTENANT))
    own = table.table(LIEUTENANT)
    own.only(key.name for key in fields(LieutenantSettings))
    sandbox = own.choice("sandbox", SandboxMode.AUTO)
    lieutenant = LieutenantSettings(own.word("agent"), own.word("model"), sandbox, own.words("sandbox_paths"))
    max_checks = table.integer("max_checks", user.integer("max_checks", max(2, _cores())))
    programs = {name: _program(host) for name, host in table.named("hosts").items()}
    return ForgeSettings(table.integer("max_agents"), lieutenant, max_checks, programs)


def _program(host: Table) -> str:
    host.only(("program",))
    if not (program := host.text("program")).isprintable() or program.startswith("-"):
        raise host.error("program", 'this must be a path, such as "~/.local/bin/forge-tui".')
    return program


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def lieutenant_home() -> Path:
    return (state_folder() / LIEUTENANT).resolve()


def list_file() -> Path:
    return state_folder() / "projects.toml"


def local_projects() -> list[Project]:
    return [project for project in load_projects() if project.host is None]


def load_projects() -> list[Project]:
    if not list_file().exists():
        return []
    with _repair_hint():
        table = Table.read(list_file())
        table.require("format")
    table.format(FORMAT)
    with _repair_hint():
        table.only(("format", "projects"))
        projects: list[Project] = []
        for row in table.rows("projects"):
            projects.append(_project(row, projects))
        return projects


def find_project(name: str) -> Project:
    return _named(load_projects(), name)


def enlist(project: Project) -> None:
    with _editing() as projects:
        require_new(project, projects)
        projects.append(project)


def forget(name: str) -> Project:
    with _editing() as projects:
        projects.remove(project := _named(projects, name))
    return project


def require_new(project: Project, listed: list[Project]) -> None:
    if not _NAME.fullmatch(project.name):
        raise ConfigError(
            f'"{one_line(project.name, 80)}" is not a name for a project. Use up to 64 letters, digits, '
            '"_", ".", "+" and "-", and begin with a letter or digit.'
        )
    if project.name == LIEUTENANT or project.address == str(lieutenant_home()):
        raise ConfigError(f'The name "{LIEUTENANT}" and its folder are the lieutenant\'s. Choose another.')
    if not str(project.path).isprintable():
        raise ConfigError(f"{str(project.path)!r} has a character that cannot be shown. Rename the folder.")
    for other in listed:
        if other.address == project.address:
            raise ForgeError(f'{project.address} is listed already, as "{other.name}".')
        if other.name == project.name:
            raise ForgeError(f'"{other.name}" is the name of {other.address} already. Give another name.')


def name_from(text: str) -> str:
    """The nearest valid name to a folder's."""
    return re.sub(r"[^\w.+-]+", "-", text).strip(".+-")[:64] or "project"


def _named(projects: list[Project], name: str) -> Project:
    known = {project.name: project for project in projects}
    if name not in known:
        raise ForgeError(f'There is no project "{one_line(name, 80)}". {suggest(name, known)}')
    return known[name]


def _project(row: Table, earlier: list[Project]) -> Project:
    row.only(("name", "path", "host"))
    row.require("name", "path")
    name, path, host = row.word("name"), Path(row.text("path")), row.text("host")
    try:
        project = Project(name, path, Host.parse(host) if "host" in row else None)
    except ConfigError:
        raise row.error("host", "a project's host must be [USER@]HOST[:PORT].") from None
    if not (path.is_absolute() or (host and path.parts[:1] == ("~",))):
        raise row.error("path", "a project's path must be absolute.")
    try:
        require_new(project, earlier)
    except ForgeError as error:
        raise row.error("name", str(error)) from None
    return project


def _spare() -> Path:
    return list_file().with_suffix(".toml.bak")


@contextlib.contextmanager
def _repair_hint() -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        restore = f", copy {_spare()} over it" if _spare().exists() else ""
        raise ConfigError(
            f"{error}\nThe list of projects is damaged, and is left as it is. Mend it{restore}, "
            "or delete it and add the projects again. No project is affected."
        ) from None


@contextlib.contextmanager
def _editing() -> Iterator[list[Project]]:
    import tomlkit

    with locked(list_file().with_suffix(".lock")):
        projects = load_projects()
        yield projects
        rows = [
            {"name": it.name, "path": str(it.path)} | ({"host": str(it.host)} if it.host else {})
            for it in projects
        ]
        needed = FORMAT if any(it.host for it in projects) else _LOCAL_FORMAT
        text = tomlkit.dumps({"format": needed, "projects": rows})
        write_atomically(list_file(), text)
        write_atomically(_spare(), text)
