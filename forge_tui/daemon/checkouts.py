"""Checkouts that are ready to work in, and running checks in them."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from forge_tui import process
from forge_tui.checks.context import Cancelled
from forge_tui.config.project import Config
from forge_tui.daemon import trust
from forge_tui.daemon.confinement import Confiner
from forge_tui.daemon.sandbox_status import is_shared
from forge_tui.daemon.settings import check_settings
from forge_tui.daemon.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.masking import mask, mask_file
from forge_tui.pipeline.pack import Pack
from forge_tui.pipeline.result import Result
from forge_tui.repo.guard import guard_of
from forge_tui.store.rows import Child
from forge_tui.text import tail


class SetupFailed(ForgeError):
    """The project's `setup` command did not succeed."""


@dataclass
class Bench:
    """One piece of work that runs the project's commands. It records them while they run."""

    workspace: Workspace
    config: Config
    cancel: threading.Event = field(default_factory=threading.Event)
    _children: list[Child] = field(default_factory=list)

    def set_up(self, path: Path, log: Path, confine: Confiner | None = None) -> None:
        self.workspace.worktrees.furnish(path)
        if not self.config.setup:
            return
        log.parent.mkdir(parents=True, exist_ok=True)
        env = {**os.environ, "FORGE_ROOT": str(self.workspace.root)}
        confine = confine or Confiner(self.workspace, self.config, shared_flow=guard_of(path) is None)
        command = confine(process.project_command(["sh", "-c", self.config.setup], path, env), path)
        with self._recording():
            outcome = process.run(
                command,
                self.config.setup_timeout,
                cancel=self.cancel,
                started=lambda pid: self._record(command, pid),
                log=log,
            )
        mask_file(log)
        if outcome.cancelled:
            raise Cancelled
        if outcome.code:
            how = "timed out" if outcome.timed_out else f"exited {outcome.code}"
            raise SetupFailed(f"The setup command {how}. Its log is {log}:\n{tail(mask(outcome.output), 15)}")

    def check(
        self,
        pack: Pack,
        names: Sequence[str],
        commit: str,
        base: str | None,
        *,
        progress: Callable[[str, str], None] = lambda _name, _text: None,
        finished: Callable[[Result], None] = lambda _result: None,
    ) -> list[Result]:
        from forge_tui.checks.runner import run_checks

        trust.require(self.workspace, trust.pack_commands(pack))
        logs = self.workspace.state / "logs" / "checks" / f"{commit[:10]}-{os.urandom(3).hex()}"

        confine = Confiner(self.workspace, self.config, shared_flow=is_shared(pack))

        @contextlib.contextmanager
        def checkout(revision: str) -> Iterator[Path]:
            with self.workspace.worktrees.scratch(revision) as path:
                self.set_up(path, logs / "setup.log", confine)
                yield path

        def masked(result: Result) -> Result:
            findings = (replace(each, detail=each.detail and mask(each.detail)) for each in result.findings)
            return replace(result, summary=mask(result.summary), findings=tuple(findings))

        def finish(result: Result) -> None:
            if result.log:
                mask_file(Path(result.log))
            finished(masked(result))

        with self._recording():
            results = run_checks(
                names,
                check_settings(pack),
                commit=commit,
                base=base,
                project_root=self.workspace.root,
                checkout=checkout,
                cache=self.workspace.state / "cache",
                logs=logs,
                progress=progress,
                cancel=self.cancel,
                started=self._record,
                finished=finish,
                confine=confine,
                setup=self.config.setup,
                setup_timeout=self.config.setup_timeout,
            )
        return list(map(masked, results))

    def _record(self, command: process.Command, pid: int) -> None:
        child = Child(pid, command.env[process.MARK], os.getpid())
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


def end_orphans(workspace: Workspace) -> None:
    """End the checks and set-up commands that a killed daemon left, and remove their checkouts."""
    for child in workspace.store.children.find():
        if process.birth(child.owner) is None:
            if process.birth(child.pid) is not None:
                process.end_tree(None, child.mark, grace=0.5)
            workspace.store.children.remove(child.id)
    workspace.worktrees.sweep_scratch()
