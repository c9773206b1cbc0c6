"""Gives access to one repository and to what forge-tui keeps in it: store, worktrees and tmux server."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from forge_tui.engine.liveness import is_alive as is_alive
from forge_tui.engine.opening import open_store
from forge_tui.errors import ConfigError, ForgeError
from forge_tui.mail.mailbox import Mailbox
from forge_tui.pipeline.seat import Seat
from forge_tui.pipeline.shared import is_shared
from forge_tui.repo.git import Git
from forge_tui.repo.guard import guard_of, is_linked
from forge_tui.repo.location import Location, locate
from forge_tui.repo.worktrees import Worktrees
from forge_tui.store.store import Store

if TYPE_CHECKING:
    from forge_tui.tmux.server import Server

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


class Workspace:
    """One repository. Nothing is written until the store is first used."""

    is_far = False
    """Whether it lies on another machine. Then only `run` and `draft_store` work."""

    def __init__(self, location: Location) -> None:
        self.location = location
        self.root = location.root
        self.state = location.common_dir / "forge-tui"
        self.git = Git(location.root)
        self.worktrees = Worktrees(location, is_fenced=self._is_fenced)

    @classmethod
    def find(cls, folder: Path) -> "Workspace":
        return cls(locate(folder))

    @cached_property
    def store(self) -> Store:
        return open_store(self.location, self.state)

    @property
    def draft_store(self) -> Store:
        """The store for what the operator has typed and not sent. It is always on this machine."""
        return self.store

    def run(
        self,
        command: "Callable[Concatenate[Workspace, Arguments], Value]",
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Value:
        """Run a command on the machine that has the repository, and return its result."""
        return command(self, *args, **kwargs)

    @cached_property
    def server(self) -> "Server":
        from forge_tui.tmux.server import Server

        return Server.for_project(self.state)

    def _is_fenced(self) -> bool:
        from forge_tui.config.network import user_network
        from forge_tui.config.project import NoConfig, load_config

        try:
            return user_network().listed or load_config(self.root).network.listed
        except ConfigError as error:
            # A config that cannot be read just now may be one that sets a fence.
            return not isinstance(error, NoConfig)

    def role_folder(self, role: str) -> Path:
        """The role's prompt, settings and shims. It reads them and never writes there."""
        return self.state / "roles" / role

    def seat(self, role: str) -> Seat:
        """The role's seat, entered in the store on first use."""
        if known := self.store.seat(role):
            return known
        with self.store.transaction():
            return self.store.seat(role) or self.store.seats.add(self.new_seat(role))

    def new_seat(self, role: str) -> Seat:
        return Seat(
            role, str(self.location.worktrees / role), ".swarmforge/handoffs", f"forge/roles/{role}/work"
        )


def mailbox_of(seat: Seat) -> Mailbox:
    return Mailbox(Path(seat.worktree), seat.mailbox)


def has_worktree(seat: Seat) -> bool:
    """Say whether the seat's worktree is there, is known to git, and is not one of the operator's."""
    path = Path(seat.worktree)
    if is_shared(seat):
        return is_linked(path)
    try:
        return (path / ".git").exists() and guard_of(path) is not None
    except ForgeError:
        return True  # Its record cannot be read, which the next git command there reports.
