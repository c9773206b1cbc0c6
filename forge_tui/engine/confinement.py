"""Wraps the commands of roles, checks and set-up so that they run in their sandboxes."""

import os
import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from weakref import WeakValueDictionary

from forge_tui.agents.backend import Backend
from forge_tui.agents.records import KEPT_IN
from forge_tui.checks.hidden import HiddenCommand
from forge_tui.config.project import Config
from forge_tui.engine.fence import Fence
from forge_tui.engine.sandbox_status import confines
from forge_tui.engine.settings import hidden_folders
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.pipeline import shared
from forge_tui.pipeline.seat import Seat
from forge_tui.process import Command
from forge_tui.repo.guard import Guard, guard_of
from forge_tui.sandbox.login_copy import keep_in_step
from forge_tui.sandbox.logins import Login, usual_folder
from forge_tui.sandbox.project import Sandbox, Sandboxes, repository_of

_launching: WeakValueDictionary[object, Sandboxes] = WeakValueDictionary()
"""Launches that overlap share one survey of the machine. The next launch after them makes a new one."""
_one_at_a_time = threading.Lock()
"""Sandboxes are built in turn. Each takes thousands of small system calls, which threads only slow down."""


class RoleConfiner:
    """Confines one launch of a role."""

    def __init__(self, workspace: Workspace, config: Config, seat: Seat, backend: Backend) -> None:
        self._workspace, self._config, self._seat, self._backend = workspace, config, seat, backend
        self._confined = confines(workspace, config, shared.is_shared(seat))

    def records(self, env: Mapping[str, str]) -> dict[str, str]:
        """The variable that leads the daemon to the role's records, if its sandbox keeps them apart."""
        if not self._confined:
            return {}
        private = repository_of(self._workspace.location).role_folder(Path(self._seat.worktree))
        login = _login(self._backend, env)
        login.bring_conversations(Path(self._seat.worktree), private)
        own = login.stand_in(private)
        return {KEPT_IN: str(own)} if own else {}

    def __call__(self, command: Command) -> Command:
        """Wrap the role's command in its sandbox, and confine the daemon's git calls in its worktree too."""
        if not self._confined:
            if (known := guard_of(command.cwd)) and known.wrapper:
                replace(known, wrapper=()).save()
            return command
        workspace, config, guard = self._workspace, self._config, _guard(command.cwd)
        project = _launching.setdefault(
            (workspace.location, config.sandbox_paths, hidden_folders(config)), _project(workspace, config)
        )
        fence = Fence.of(workspace, config)
        policy = fence.for_role(self._seat.name, self._backend, command.env) if fence else None
        with _one_at_a_time:
            replace(guard, wrapper=project.git_wrapper(guard, command.env)).save()
            own, login = workspace.role_folder(self._seat.name), _login(self._backend, command.env)
            return project.for_role(guard, command, own, login).confine(command, terminal=True, fence=policy)


def refresh(workspace: Workspace) -> None:
    """Let running sandboxes see that git has packed its refs or changed its config, and renewed logins."""
    repository = repository_of(workspace.location)
    repository.refresh()
    keep_in_step(repository.folder.glob("roles/*"))


class Confiner:
    """Confines the set-up commands and checks of one piece of work."""

    def __init__(self, workspace: Workspace, config: Config, *, shared_flow: bool) -> None:
        self._project = _project(workspace, config) if confines(workspace, config, shared_flow) else None
        self._sandboxes: dict[Path, Sandbox] = {}
        self._building = threading.Lock()
        self.confines, self.shared_flow = self._project is not None, shared_flow
        self.fence = Fence.of(workspace, config)

    def forget(self, checkout: Path) -> None:
        """Let the next checkout at this path have a sandbox of its own."""
        self._sandboxes.pop(checkout, None)

    def sandbox(self, checkout: Path) -> Sandbox | None:
        """The checkout's sandbox, which is built when it is first asked for."""
        with self._building:
            if self._project and checkout not in self._sandboxes:
                guard = _guard(checkout)
                make = self._project.for_set_up if guard.branch else self._project.for_checks
                self._sandboxes[checkout] = make(guard, os.environ)
            return self._sandboxes.get(checkout)

    def __call__(self, command: Command, checkout: Path, shared: Sequence[Path] = ()) -> Command:
        if self._project and isinstance(command, HiddenCommand):
            sandbox: Sandbox | None = self._project.for_hidden_tests(_guard(checkout), os.environ)
        else:
            sandbox = self.sandbox(checkout)
        policy = self.fence.for_checks() if self.fence else None
        return sandbox.confine(command, shared, fence=policy) if sandbox else command


def _project(workspace: Workspace, config: Config) -> Sandboxes:
    sockets = workspace.server.socket.parent
    return Sandboxes(workspace.location, sockets, config.sandbox_paths, hidden=hidden_folders(config))


def _guard(checkout: Path) -> Guard:
    guard = guard_of(checkout)
    if guard is None:
        raise ForgeError(f"{checkout} cannot be confined: forge-tui did not make it. Move it away.")
    return guard


def _login(backend: Backend, env: Mapping[str, str]) -> Login:
    """The CLI's own folder, and any other in which the daemon looks for its records."""
    records, user = backend.records, Path(env.get("HOME") or Path.home())
    own = records.folder(env)
    places = []
    for pattern in ("" if records.usage.query else records.record, records.status_file, *records.usage.files):
        named = re.sub(r"^~(?=/)", lambda _: str(user), pattern).replace("{home}", own)
        places.append(re.split(r"[{*?\[]", named)[0].rpartition("/")[0])
    folders = {Path(place) for place in (own, *places) if place.startswith("/")}
    folders -= {user, *user.parents, Path("/tmp")}
    others = sorted(folder for folder in folders - {Path(own)} if folders.isdisjoint(folder.parents))
    usual = (backend.bundled and usual_folder(backend.cli)) or "".join(records.home[-1:])
    return Login(Path(own) if Path(own) in folders else None, usual, others)
