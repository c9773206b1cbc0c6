"""Reads the status of many projects at once. A broken or slow one shows as such, and delays no other."""

import contextlib
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from forge_tui.clock import back_off, span
from forge_tui.config.forge import Project
from forge_tui.config.project import NoConfig
from forge_tui.engine import daemon_lock, trust
from forge_tui.engine.settings import load_settings
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ConfigError, ForgeError
from forge_tui.projects import ssh
from forge_tui.projects.board import ProjectBoard, keep_board, kept_board, read_board, shortened
from forge_tui.projects.far import LONGEST_PROBLEM, FarWorkspace, OtherVersion
from forge_tui.repo.location import NotARepository
from forge_tui.store.database import exists_unlocked, is_lock_error

PATIENCE = 10.0
_RECHECK = 5.0
_FAR_REFRESH, _FAR_RETRY, _LOGIN_RETRY = 3.0, 10.0, 60.0
"""Seconds between two readings over ssh: as a rule, at most after failures, and after a refused login."""
_LOG_IN_HINT = "Or go into its cockpit, where ssh can ask."


class ProjectState(StrEnum):
    OPEN = "open"
    PAUSED = "paused"
    CLOSED = "closed"
    NO_CONFIG = "no-config"
    BAD_CONFIG = "bad-config"
    UNTRUSTED = "untrusted"
    MISSING = "missing"
    CORRUPT = "corrupt"
    LOCKED = "locked"
    UNREACHABLE = "unreachable"
    OTHER_VERSION = "other-version"


@dataclass(frozen=True)
class ProjectStatus:
    project: Project
    state: ProjectState
    problem: str = ""
    daemon: int | None = None
    board: ProjectBoard | None = None
    """None when it cannot be read."""
    last_seen: float | None = None
    """When the board was read, if its machine has stopped answering since."""

    def explanation(self, now: float) -> str:
        """The problem, and how old the board is if that is out of date."""
        if self.last_seen is None:
            return self.problem
        return f"{self.problem}\nWhat is shown is from {span(now - self.last_seen)} ago."

    @property
    def running(self) -> bool:
        """Whether its daemon or any role runs. Roles outlive a daemon that was killed."""
        return bool(self.daemon or (self.board and self.board.alive))


class Missing(ForgeError):
    """A listed project is no longer where it was."""


def workspace_of(project: Project) -> Workspace:
    if project.host:
        return FarWorkspace(project)
    with contextlib.suppress(NotARepository):
        # Without its own .git, the folder would pass for part of a repository around it.
        if (project.path / ".git").exists():
            return Workspace.find(project.path)
    raise Missing(
        f"{project.path} is {'no longer a git repository' if project.path.exists() else 'gone'}. "
        f"Put it back, or forget it with `forge-tui project remove {project.name}`."
    )


def root_of(project: Project) -> Path:
    """Find the repository that holds the project's folder."""
    if not project.path.is_dir():
        raise ConfigError(f"{project.path} is not a folder. `forge-tui project new` makes a project.")
    return Workspace.find(project.path).root


def brief_status(project: Project) -> ProjectStatus:
    """Read a project's status for another machine, which needs only the start of each task's text."""
    status = StatusReader().survey([project])[0]
    return replace(status, board=status.board and shortened(status.board))


class StatusReader:
    """Reads each project in a thread of its own, and never has two readings of one under way."""

    def __init__(self) -> None:
        self._reading: dict[Project, tuple[threading.Thread, float]] = {}
        self._seen: dict[Project, ProjectStatus] = {}
        self._config_states: dict[Project, tuple[float, ProjectState, str]] = {}
        self._not_before: dict[Project, float] = {}
        self._failures: dict[Project, int] = {}
        self._lock = threading.Lock()

    def survey(self, projects: Sequence[Project], wait: float = PATIENCE) -> list[ProjectStatus]:
        """Read the projects. One slower than `wait` is given as last seen, or left out if it never was."""
        with self._lock:
            fresh = [project for project in projects if self._is_due(project)]
            for project in fresh:
                thread = threading.Thread(target=self._read, args=(project,), daemon=True)
                self._reading[project] = (thread, time.monotonic())
                thread.start()
        deadline = time.monotonic() + wait
        for project in fresh:
            self._reading[project][0].join(max(0, deadline - time.monotonic()))
        return [status for status in map(self._latest, projects) if status]

    def forget_verdicts(self) -> None:
        """Have every config checked, and every other machine asked, at the next survey."""
        self._config_states.clear()
        self._not_before.clear()

    def _is_due(self, project: Project) -> bool:
        return not self._under_way(project) and time.monotonic() >= self._not_before.get(project, 0)

    def _under_way(self, project: Project) -> bool:
        return project in self._reading and self._reading[project][0].is_alive()

    def _latest(self, project: Project) -> ProjectStatus | None:
        if self._under_way(project) and time.monotonic() - self._reading[project][1] >= PATIENCE:
            if project.host:
                problem = f"{project.host} has not answered for {PATIENCE:g} seconds."
                return _as_last_seen(project, ProjectState.UNREACHABLE, problem)
            problem = f"{project.path} has not answered for {PATIENCE:g} seconds. Is its disk there?"
            return ProjectStatus(project, ProjectState.LOCKED, problem)
        return self._seen.get(project)

    def _read(self, project: Project) -> None:
        try:
            status = self._far_status(project) if project.host else self._status_of(project)
        except Missing as error:
            status = ProjectStatus(project, ProjectState.MISSING, str(error))
        except Exception as error:
            # A damaged database can make any kind of error out of a row.
            status = _unreadable(project, error)
        self._seen[project] = status

    def _far_status(self, project: Project) -> ProjectStatus:
        self._not_before[project] = time.monotonic() + _FAR_REFRESH
        try:
            status = FarWorkspace(project).ask(brief_status)
        except ForgeError as error:
            failures = self._failures[project] = self._failures.get(project, 0) + 1
            # Servers lock out an address that fails to log in too often.
            refused = isinstance(error, ssh.NeedsLogin)
            pause = _LOGIN_RETRY if refused else back_off(failures, 1, _FAR_RETRY)
            self._not_before[project] = time.monotonic() + pause
            state = (
                ProjectState.OTHER_VERSION if isinstance(error, OtherVersion) else ProjectState.UNREACHABLE
            )
            return _as_last_seen(project, state, f"{error} {_LOG_IN_HINT}" if refused else str(error))
        self._failures.pop(project, None)
        if status.board:
            keep_board(project, status.board)
        return replace(status, project=project, problem=status.problem[:LONGEST_PROBLEM], last_seen=None)

    def _status_of(self, project: Project) -> ProjectStatus:
        workspace = workspace_of(project)
        used, daemon = exists_unlocked(workspace.state), daemon_lock.holder(workspace.state)
        board = read_board(workspace.store) if used else ProjectBoard()
        verdict = self._config_states.get(project)
        if verdict is None or time.monotonic() - verdict[0] > _RECHECK:
            verdict = self._config_states[project] = (time.monotonic(), *_config_state(workspace, used))
        _, state, problem = verdict
        if daemon is None:
            if board.alive and not problem:
                problem = "Its daemon has ended, but its roles still run. Open it to go on, or close it."
            return ProjectStatus(project, state, problem, None, replace(board, working=()))
        paused = used and workspace.store.values.paused.get()
        return ProjectStatus(
            project, ProjectState.PAUSED if paused else ProjectState.OPEN, problem, daemon.pid, board
        )


def _as_last_seen(project: Project, state: ProjectState, problem: str) -> ProjectStatus:
    """Give a project whose machine does not answer the board that it last had."""
    if (kept := kept_board(project)) is None:
        return ProjectStatus(project, state, problem)
    board, seen = kept
    return ProjectStatus(project, state, problem, None, replace(board, working=()), seen)


def _unreadable(project: Project, error: Exception) -> ProjectStatus:
    if is_lock_error(error):
        return ProjectStatus(
            project, ProjectState.LOCKED, "Another program has locked its database. Close that."
        )
    hint = f"Its state cannot be read: {error}. Run `forge-tui doctor` in {project.path}."
    return ProjectStatus(project, ProjectState.CORRUPT, str(error) if isinstance(error, ForgeError) else hint)


def _config_state(workspace: Workspace, used: bool) -> tuple[ProjectState, str]:
    """What would keep a daemon from starting."""
    try:
        settings = load_settings(workspace.root)
        missing, commands = settings.missing_programs(settings.pack), trust.config_commands(settings)
    except NoConfig as error:
        return ProjectState.NO_CONFIG, str(error)
    except ConfigError as error:
        return ProjectState.BAD_CONFIG, str(error)
    if untrusted := trust.untrusted(workspace, commands) if used else commands:
        return ProjectState.UNTRUSTED, str(trust.Untrusted(untrusted))
    return (ProjectState.BAD_CONFIG, missing[0]) if missing else (ProjectState.CLOSED, "")
