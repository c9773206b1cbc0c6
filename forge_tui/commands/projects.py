"""Lists, starts, stops and forgets projects. Each has its own daemon, tmux server and database."""

import contextlib
import os
import signal
import sqlite3
import time
from dataclasses import replace
from pathlib import Path

from forge_tui.commands import swarm
from forge_tui.config import forge, packs
from forge_tui.config.forge import Project
from forge_tui.config.ssh_address import is_address, parse_address, refuse_scp_form
from forge_tui.daemon.embedded import start_in_background
from forge_tui.engine import daemon_lock
from forge_tui.engine.preflight import preflight
from forge_tui.engine.settings import load_settings
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ConfigError, ForgeError
from forge_tui.projects import ssh
from forge_tui.projects.far import FarWorkspace, OtherVersion
from forge_tui.projects.status import ProjectStatus, StatusReader, root_of, workspace_of
from forge_tui.store.audit import OPERATOR
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.text import tail

_PATIENCE = 60.0


def resolve(start: Path, typed: Path) -> Path:
    """Makes a typed path absolute, and expands `~`, since no shell has done so in a form."""
    if "\0" in str(typed):
        raise ConfigError("A path cannot hold a NUL character.")
    return Path(
        os.path.realpath(
            start / (Path.home().joinpath(*typed.parts[1:]) if typed.parts[:1] == ("~",) else typed)
        )
    )


def add(folder: Path, name: str | None = None) -> Project:
    """List the repository that holds `folder`. Nothing in it changes."""
    return _enlist(Project("", root_of(Project("", folder))), name)


def add_typed(start: Path, typed: str, name: str | None = None, *, may_prompt: bool = False) -> Project:
    """List a folder, taken from `start`, or an `ssh://` address. With `may_prompt`, ssh may ask to log in."""
    if not is_address(typed):
        if not (folder := resolve(start, Path(typed))).exists():
            refuse_scp_form(typed)
        return add(folder, name)
    host, path = parse_address(typed)
    project = Project("", path, host)
    if may_prompt:
        ssh.log_in(host)
    # Another release is listed as it was typed. Its row names it, and its cockpit can be entered.
    with contextlib.suppress(OtherVersion):
        root = FarWorkspace(project).ask(root_of)
        project = replace(project, path=Path("/", root))
    return _enlist(project, name)


def _enlist(project: Project, name: str | None) -> Project:
    project = replace(project, name=forge.name_from(project.path.name) if name is None else name)
    forge.enlist(project)
    return project


def pack_names(found: Workspace) -> tuple[str, ...]:
    """The packs that a new task may use, with the project's default first."""
    names = (load_settings(found.root).pack.name, *packs.known_packs(found.root))
    return tuple(name for name in dict.fromkeys(names) if name != packs.GOAL)


def statuses() -> list[ProjectStatus]:
    return StatusReader().survey(forge.load_projects())


def workspace(name: str) -> Workspace:
    return workspace_of(forge.find_project(name))


def start(name: str) -> daemon_lock.Holder:
    """Starts the project's daemon in the background, and returns once it runs."""
    project = forge.find_project(name)
    found = workspace_of(project)
    try:
        return found.run(start_daemon)
    except (ForgeError, sqlite3.Error) as error:
        kind = ConfigError if isinstance(error, ConfigError) else ForgeError
        raise kind(f"{name}, in {project.address}, cannot be opened: {error}") from error


def start_daemon(found: Workspace) -> daemon_lock.Holder:
    if running := daemon_lock.holder(found.state):
        return running
    preflight(found)
    with found.store.transaction():
        found.store.values.stopped.set(False)
        found.store.audit.record(AuditKind.START, OPERATOR, "started the swarm")
    child = start_in_background(found)
    log, deadline = found.state / "logs" / "background.log", time.monotonic() + _PATIENCE
    while True:
        # Asked first, because the child also exits when another daemon has taken the lock.
        exited = child.poll() is not None
        if running := daemon_lock.holder(found.state):
            return running
        if exited or time.monotonic() > deadline:
            said = log.read_text(errors="replace")
            raise ForgeError(f"its daemon did not start. {log} says:\n{tail(said, 12) or '(nothing)'}")
        time.sleep(0.05)


def stop(name: str) -> None:
    """End the project's daemon and roles. Its work is kept."""
    workspace(name).run(stop_daemon)


def stop_daemon(found: Workspace) -> None:
    if not found.state.exists():
        return
    try:
        swarm.stop(found)
    except (ConfigError, sqlite3.DatabaseError):
        _stop_without_store(found)


def forget(name: str) -> tuple[Project, bool]:
    """Take a project off the list, and say whether it still runs here. No file of its is touched."""
    project = forge.forget(name)
    with contextlib.suppress(ForgeError, OSError):
        return project, daemon_lock.holder(workspace_of(project).state) is not None
    return project, False


def _stop_without_store(found: Workspace) -> None:
    """Ends the daemon and the tmux server by force, so that a damaged database keeps no agent running."""
    deadline = time.monotonic() + _PATIENCE
    while running := daemon_lock.holder(found.state):
        if running.mode is daemon_lock.Mode.COCKPIT or time.monotonic() > deadline:
            raise ForgeError(f"Process {running.pid} still runs {found.root}. Quit it, then close again.")
        with contextlib.suppress(ProcessLookupError):
            os.kill(running.pid, signal.SIGKILL)
        time.sleep(0.05)
    found.server.stop()
