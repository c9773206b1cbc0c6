"""What a check is given, and how it says that it has no verdict."""

import os
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from forge_tui import process
from forge_tui.config.table import Table
from forge_tui.pipeline.result import Result
from forge_tui.repo.git import Git


class CannotMeasure(Exception):
    """The check could not run or measured nothing: its status is `error`."""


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
    checkout: Callable[[str], AbstractContextManager[Path]]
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

    @property
    def git(self) -> Git:
        return Git(self.root)

    def shell(
        self,
        line: str,
        timeout: float,
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        logged: bool = True,
    ) -> process.Outcome:
        """Run a command line from the operator's config. Never put an agent's text in `line`."""
        command = process.project_command(["sh", "-c", line], cwd or self.root, {**os.environ, **(env or {})})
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
