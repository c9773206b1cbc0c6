"""Gives a checkout its slot, its environment and its `setup` command, and tears it down."""

import contextlib
import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from forge_tui import process
from forge_tui.checks.context import Cancelled, Confine
from forge_tui.config.project import Config, Environment
from forge_tui.engine import refusals, slots
from forge_tui.engine.confinement import Confiner
from forge_tui.engine.leases import Lease
from forge_tui.engine.slots import Slot
from forge_tui.engine.workspace import Workspace
from forge_tui.environments import activation
from forge_tui.environments.cache import Cache
from forge_tui.environments.tree import CommitTree
from forge_tui.errors import ForgeError, MachineError, SetupError
from forge_tui.masking import mask, mask_file
from forge_tui.repo.git import Git
from forge_tui.repo.guard import guard_of
from forge_tui.repo.submodules import LeftOut
from forge_tui.store.audit import DAEMON
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.store.rows import Child
from forge_tui.text import tail

_NO_REGISTRY = re.compile(
    r"Connection (refused|reset|timed out)|Read timed out|NewConnectionError|ProxyError"
    r"|All attempts to connect|error sending request|\b(ECONNREFUSED|ECONNRESET|ETIMEDOUT)\b"
)
"""What installers say when their registry does not answer. From a test, these words would mean little."""


class SetupFailed(SetupError):
    """The project's `setup` command, or the build of its environment, did not succeed."""


@dataclass
class SetUpRunner:
    """Runs set-up commands for one job. It stores their process ids, for `end_orphans`."""

    workspace: Workspace
    config: Config
    cancel: threading.Event = field(default_factory=threading.Event)
    _children: list[Child] = field(default_factory=list)
    progress: Callable[[str], None] = lambda _text: None
    """Called when an environment has to be built."""
    _left_out: dict[str, LeftOut] = field(default_factory=dict)
    slots: dict[Path, Slot] = field(default_factory=dict)
    """The slot of each checkout, which all commands there are told."""
    _trees: dict[str, CommitTree] = field(default_factory=dict)
    _descriptions: dict[str, str] = field(default_factory=dict)
    _refused_set_ups: list[str] = field(default_factory=list)
    """The marks of the set-up commands that failed after the network fence had refused them a host."""

    @contextlib.contextmanager
    def occupying(
        self, path: Path, commit: str, log: Path, confine: Confiner | None = None
    ) -> Iterator[None]:
        """Give a scratch checkout a slot, and run `teardown` in it at the end, however that comes."""
        state, confine = self.workspace.state, confine or self._confiner_of(path)
        with slots.borrow() as slot:
            self.slots[path] = slot
            lease = Lease(slot.number, str(path), commit=commit, shared_flow=confine.shared_flow)
            if self.config.teardown:
                lease.begin(state)
            try:
                yield
            finally:
                self.tear_down(path, log, confine)
                lease.end(state)

    def set_up(self, path: Path, log: Path, confine: Confiner | None = None, base: str | None = None) -> None:
        """Give a checkout its included files, submodules and environment, then run `setup` in it.

        If it declares other dependencies than `base`, it never borrows the operator's packages.
        """
        confine = confine or self._confiner_of(path)
        self.prepare(path, log, confine, base)
        self.run_setup(path, log, confine)

    def prepare(self, path: Path, log: Path, confine: Confiner, base: str | None) -> None:
        """Do all of `set_up` that comes before the `setup` command."""
        self._left_out |= {each.path: each for each in self.workspace.worktrees.furnish(path)}
        self._provide_environment(path, "HEAD", base, log, confine)

    def run_setup(self, path: Path, log: Path, confine: Confiner | None = None) -> None:
        if self.config.setup:
            command = self._shell(self.config.setup, path, confine or self._confiner_of(path))
            self._run("The setup command", command, log, self.cancel)

    def tear_down(self, path: Path, log: Path, confine: Confiner) -> None:
        """Run `teardown`, even if the job is cancelled. A failure is logged, and changes no verdict."""
        if self.config.teardown:
            try:
                self._run("The teardown command", self._shell(self.config.teardown, path, confine), log, None)
            except (ForgeError, OSError) as error:
                self.note_failed_teardown(error)

    def note_failed_teardown(self, error: Exception) -> None:
        self.workspace.store.audit.record(AuditKind.TEARDOWN_FAILED, DAEMON, str(error))

    def _shell(self, line: str, path: Path, confine: Confiner) -> process.Command:
        env = {**os.environ, "FORGE_ROOT": str(self.workspace.root)}
        return self.activating(confine)(process.project_command(["sh", "-c", line], path, env), path, ())

    def refresh_environment(self, path: Path, log: Path, commit: str = "HEAD") -> None:
        """Bring a role's environment up to a commit. If that fails it keeps the old one, to mend it with."""
        with contextlib.suppress(SetupError, MachineError):
            self._provide_environment(path, commit, None, log, self._confiner_of(path))

    def activating(self, confine: Confine) -> Confine:
        """Wrap `confine`, so that each command also finds the environment and the slot of its checkout."""

        def activated(command: process.Command, checkout: Path, shared: Sequence[Path]) -> process.Command:
            state, root = self.workspace.state, self.workspace.root
            added = activation.variables(state, self.config.environment, root, checkout, command.env)
            added |= self.slots[checkout].variables if checkout in self.slots else {}
            return confine(replace(command, env={**command.env, **added}), checkout, shared)

        return activated

    def _confiner_of(self, path: Path) -> Confiner:
        return Confiner(self.workspace, self.config, shared_flow=guard_of(path) is None)

    def _provide_environment(
        self, path: Path, commit: str, base: str | None, log: Path, confine: Confiner
    ) -> None:
        if self.config.environment == Environment() or path == self.workspace.root:
            return
        from forge_tui.environments.job import Job
        from forge_tui.environments.package_manager import provide_package_manager
        from forge_tui.environments.python import provide_python

        def execute(command: process.Command, checkout: Path, writes: Sequence[Path]) -> str:
            return self._run(
                "Installing the dependencies", confine(command, checkout, writes), log, self.cancel
            )

        wanted = self.config.environment
        job = Job(
            checkout=path,
            tree=self._tree(Git(path).resolve(commit)),
            base=self._tree(base) if base else None,
            cache=Cache(self.workspace.state),
            worktrees=self.workspace.worktrees,
            execute=execute,
            progress=self.progress,
            wait=self._stop_if_cancelled,
            descriptions=self._descriptions,
        )
        for folder in wanted.python:
            provide_python(job, wanted, folder)
        if wanted.package_manager:
            provide_package_manager(job, wanted.package_manager)

    def _tree(self, commit: str) -> CommitTree:
        return self._trees.setdefault(commit, CommitTree(self.workspace.root, commit))

    def _stop_if_cancelled(self) -> None:
        if self.cancel.is_set():
            raise Cancelled

    def _run(self, what: str, command: process.Command, log: Path, cancel: threading.Event | None) -> str:
        """Run one step of a set-up, and return its output."""
        log.parent.mkdir(parents=True, exist_ok=True)
        with self._recording():
            outcome = process.run(
                command,
                self.config.setup_timeout,
                cancel=cancel,
                started=lambda pid: self._record(command, pid),
                log=log,
            )
        mask_file(log)
        if outcome.cancelled:
            raise Cancelled
        if outcome.code:
            how = "timed out" if outcome.timed_out else f"exited {outcome.code}"
            said = f"Its log is {log}:\n{tail(mask(outcome.output), 15)}"
            if met := refusals.met_by(self.workspace, [command.env[process.MARK]]):
                self._refused_set_ups.append(command.env[process.MARK])
                raise MachineError(f"{what} failed: {refusals.cause(met)}. {said}")
            if _NO_REGISTRY.search(tail(outcome.output)):
                raise MachineError(f"{what} failed: the network cannot be reached. {said}")
            raise SetupFailed(f"{what} {how}. {said}")
        return outcome.output

    def _record(self, command: process.Command, pid: int) -> None:
        child = Child(pid, command.env[process.MARK], os.getpid(), identity=process.identity(pid))
        self._children.append(self.workspace.store.children.add(child))

    @contextlib.contextmanager
    def _recording(self) -> Iterator[None]:
        try:
            yield
        finally:
            with self.workspace.store.transaction():
                for child in [child for child in self._children if process.birth(child.pid) is None]:
                    self.workspace.store.children.remove(child.id)
                    self._children.remove(child)
