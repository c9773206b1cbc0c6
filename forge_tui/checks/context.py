"""Defines what a check is given, and the exceptions by which it says that it has no verdict."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from forge_tui import process
from forge_tui.checks.shelf import Shelf
from forge_tui.config.table import Table
from forge_tui.pipeline.brief import Brief
from forge_tui.pipeline.result import Fault, Result
from forge_tui.repo.git import Git
from forge_tui.text import one_line, tail

Confine = Callable[[process.Command, Path, Sequence[Path]], process.Command]
"""Puts a command in the sandbox of a checkout, with further folders that it may write in."""


Checkouts = Callable[[str], AbstractContextManager[Path]]
"""Makes a clean checkout of a commit, which lasts as long as the `with` block."""


INSIDE_A_CHECK = "FORGE_CHECK_RUN"
"""Set for a check's commands, to the name of its log.

A run that one of them starts does not queue: it would wait for its parent.
"""


def unconfined(command: process.Command, _checkout: Path, _shared: Sequence[Path]) -> process.Command:
    return command


class CannotMeasure(Exception):
    """The check could not run or measured nothing: its status is `error`."""

    def __init__(self, *args: object, fault: Fault | None = None, operator_advice: str = "") -> None:
        super().__init__(*args)
        self.fault, self.operator_advice = fault, operator_advice


class NotApplicable(Exception):
    """The check is not configured or nothing in its scope changed: its status is `skipped`."""


class Cancelled(Exception):
    """Nobody waits for the verdict any more."""


@dataclass(frozen=True)
class Context:
    root: Path
    """A clean, set-up scratch checkout of `commit`. Checks may leave untracked files in it."""
    commit: str
    base: str | None
    """Judge what changed since this commit; with None, judge everything."""
    checkout: Checkouts
    """Makes another clean, set-up scratch checkout of a commit."""
    cache: Path
    """A folder that outlives the run."""
    log: Path
    settings: Mapping[str, Table] = field(default_factory=dict)
    """Every check's table, for checks that borrow another's command."""
    progress: Callable[[str], None] = lambda _: None
    cancel: threading.Event = field(default_factory=threading.Event)
    started: Callable[[process.Command, int], None] = lambda _command, _pid: None
    shared: dict[Any, Any] = field(default_factory=dict)
    """Measurements that several checks of one run need, such as coverage."""
    project_root: Path | None = None
    """The operator's checkout, where a `.venv` or `node_modules` may be borrowed: `$FORGE_ROOT`."""
    confine: Confine = unconfined
    setup: str = ""
    """The project's set-up command, for checkouts that are made on another machine."""
    setup_timeout: float = 900
    flaky: list[str] = field(default_factory=list)
    """The tests that failed and then passed during this check. The runner adds them to its result."""
    checks: Sequence[object] = ()
    """The checks of this run that have something to do. One run of the tests measures what they all need."""
    brief: Brief = field(default_factory=Brief)
    """What the task and its stage ask of the work."""
    shelf: Shelf | None = None
    """What earlier runs measured."""
    cold_checkout: Checkouts | None = None
    exclusive: bool = False
    """The tests have a fixed port, so no two of their runs may overlap."""

    @property
    def git(self) -> Git:
        return Git(self.root)

    def throwaway(self, commit: str) -> AbstractContextManager[Path]:
        """Make a set-up checkout that is deleted afterwards, for files that no later run may find."""
        return (self.cold_checkout or self.checkout)(commit)

    def shell(
        self,
        line: str,
        timeout: float,
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        logged: bool = True,
        shared: Sequence[Path] = (),
    ) -> process.Outcome:
        """Run a command line from the operator's config. Never put an agent's text in `line`.

        It can write in one checkout, and in the `shared` folders. `cwd` is that checkout, or one of those.
        """
        # Python trusts a .pyc whose source has the same size and second, and checks rewrite sources.
        ours = {"FORGE_ROOT": str(self.project_root or self.root), "PYTHONDONTWRITEBYTECODE": "1"}
        environment = {**os.environ, **ours, INSIDE_A_CHECK: self.log.name, **(env or {})}
        command = process.project_command(["sh", "-c", line], cwd or self.root, environment)
        command = self.confine(command, self.root if command.cwd in shared else command.cwd, shared)
        if logged:
            self.note(f"$ {line}")
        outcome = process.run(
            command,
            timeout,
            cancel=self.cancel,
            started=lambda pid: self.started(command, pid),
            log=self.log if logged else None,
        )
        if outcome.cancelled:
            raise Cancelled
        return outcome

    def note(self, text: str) -> None:
        with self.log.open("a", encoding="utf-8", errors="replace") as log:
            log.write(text + "\n")


class Check(Protocol):
    """A check's constructor takes `(name, table)`, reads every key and raises `ConfigError`."""

    def measure(self, context: Context) -> Result: ...


class NotConfigured(NotApplicable):
    """The check lacks a setting that it cannot run without."""


def not_configured(name: str, keys: str) -> NotApplicable:
    return NotConfigured(f"not configured: set {keys} in [checks.{name}]")


def read_timeout(table: Table) -> float:
    return table.number("timeout", 900, least=0.1)


def require_ran(outcome: process.Outcome, timeout: float) -> None:
    """A command that was cut short, or whose program is missing, gave no verdict."""
    if outcome.timed_out:
        raise CannotMeasure(
            f"timed out after {timeout:g} s; look at the end of the log for what hangs or is slow",
            operator_advice="If the command needs longer, raise the check's `timeout` in forge.toml.",
        )
    if outcome.code in (126, 127):
        said = one_line(tail(outcome.output, 1), 160) or "program not found"
        raise CannotMeasure(f"could not run: {said}; put back the program that the command needs")
