"""Makes the scratch checkouts of one run of checks, and skips a set-up whose products are at hand."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from forge_tui.checks.shelf import digest, machine_state
from forge_tui.config.project import Config
from forge_tui.engine.confinement import Confiner
from forge_tui.engine.workspace import Workspace
from forge_tui.environments.warm.places import Places
from forge_tui.environments.warm.products import Products
from forge_tui.repo.guard import CHECKS_HOME, guard_of


@dataclass(frozen=True)
class WarmCheckouts:
    workspace: Workspace
    config: Config
    confiner: Confiner
    prepare: Callable[[Path], None]
    """Gives a checkout all that comes before the `setup` command."""
    set_up: Callable[[Path], None]
    occupying: Callable[[Path, str], contextlib.AbstractContextManager[None]]
    """Gives a checkout of this commit its slot, and tears it down at the end."""
    _turn: threading.Lock = field(default_factory=threading.Lock)
    """Set-ups share a log, and may share a database or a port."""

    @property
    def spare(self) -> int:
        """How many checkouts beside the first are likely to need no `setup`."""
        if self.config.teardown:
            return 0
        return Places(self.workspace.worktrees).count_warm() - 1 if self.config.setup else sys.maxsize

    @cached_property
    def surroundings(self) -> str:
        """A digest of what checks and set-up depend on, beside the commit and their own commands."""
        config, root = self.config, self.workspace.root
        included = [(name, _stamp(root / name)) for name in self.workspace.worktrees.included()]
        sandbox = self.confiner.confines, config.sandbox_paths
        hosts = self.confiner.fence.for_checks().listed() if self.confiner.fence else None
        return digest(machine_state(root), included, sandbox, hosts, config.setup, config.environment)

    @contextlib.contextmanager
    def cold(self, commit: str) -> Iterator[Path]:
        with self.workspace.worktrees.scratch(commit) as path, self.occupying(path, commit):
            self._in_turn(self.prepare, path)
            self._in_turn(self.set_up, path)
            yield path

    @contextlib.contextmanager
    def warm(self, commit: str) -> Iterator[Path]:
        places = Places(self.workspace.worktrees)
        with contextlib.ExitStack() as stack:
            stack.callback(places.tidy)
            # A teardown undoes the set-up, and after a crash it needs a checkout that nobody has reused.
            most = 0 if self.config.teardown else self.config.warm_checkouts
            place = stack.enter_context(places.borrow(most))
            if place is None:
                yield stack.enter_context(self.cold(commit))
                return
            path = stack.enter_context(self.workspace.worktrees.scratch(commit, place.checkout))
            stack.callback(self.confiner.forget, path)
            stack.enter_context(self.occupying(path, commit))
            self._in_turn(self.prepare, path)
            if self.config.setup and (guard := guard_of(path)):
                products = Products(place.kept, path, guard.git_dir / CHECKS_HOME, self.surroundings)
                stack.callback(products.put_away)
                # Building it reads the checkout, which must not be taken for the set-up's doing.
                self.confiner.sandbox(path)
                products.provide(self.config.setup, lambda: self._in_turn(self.set_up, path))
            yield path

    def _in_turn(self, step: Callable[[Path], None], path: Path) -> None:
        with self._turn:
            step(path)


def _stamp(file: Path) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):
        return file.stat().st_size, file.stat().st_mtime_ns
    return None
