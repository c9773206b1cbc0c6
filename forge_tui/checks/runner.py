"""Running a list of checks on one commit."""

import threading
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from forge_tui import process
from forge_tui.checks import room
from forge_tui.checks.catalog import build
from forge_tui.checks.changes import Changes
from forge_tui.checks.context import (
    Cancelled,
    CannotMeasure,
    Confine,
    Context,
    NotApplicable,
    Screened,
    unconfined,
)
from forge_tui.config.table import Table
from forge_tui.errors import ForgeError
from forge_tui.pipeline.result import Result, Status
from forge_tui.repo.git import Git
from forge_tui.text import clean, one_line, slug


def run_checks(
    names: Sequence[str],
    settings: Mapping[str, Table],
    *,
    commit: str,
    base: str | None,
    project_root: Path,
    checkout: Callable[[str], AbstractContextManager[Path]],
    cache: Path,
    logs: Path,
    progress: Callable[[str, str], None] = lambda _name, _text: None,
    cancel: threading.Event | None = None,
    started: Callable[[process.Command, int], None] = lambda _command, _pid: None,
    finished: Callable[[Result], None] = lambda _result: None,
    confine: Confine = unconfined,
    setup: str = "",
    setup_timeout: float = 900,
) -> list[Result]:
    """Run each check in order, in one scratch checkout. Only `Cancelled` escapes."""
    cancel = cancel or threading.Event()
    changes = Changes(Git(project_root), base, commit)
    shared: dict[Any, Any] = {Changes: changes}

    def measure(name: str, log: Path) -> Result:
        check = build(name, settings.get(name) or Table({}, path=("checks", name)))
        if isinstance(check, Screened):
            check.screen(settings, changes)
        progress(name, "starting")
        cache.mkdir(parents=True, exist_ok=True)
        context = Context(scratch.fresh(), commit, base, checkout, cache, log, settings)
        hooks = replace(context, progress=partial(progress, name), cancel=cancel, started=started)
        hooks = replace(hooks, confine=confine, setup=setup, setup_timeout=setup_timeout)
        return check.measure(replace(hooks, shared=shared, project_root=project_root))

    results = []
    with ExitStack() as stack:
        scratch = _Scratch(lambda: stack.enter_context(checkout(commit)), commit)
        for number, name in enumerate(names, 1):
            if cancel.is_set():
                raise Cancelled
            result = _judge(name, logs / f"{number:02}-{slug(name)}.log", measure, scratch)
            if cancel.is_set():
                raise Cancelled
            results.append(result)
            finished(result)
    return results


class _Scratch:
    """One checkout for the whole run: made when first needed, and put back to the commit after that."""

    def __init__(self, make: Callable[[], Path], commit: str) -> None:
        self._make, self._commit = make, commit
        self.root: Path | None = None
        self._failure: ForgeError | None = None

    def fresh(self) -> Path:
        if self._failure:
            raise self._failure
        if self.root:
            Git(self.root).run("checkout", "--quiet", "--force", "--detach", self._commit)
            return self.root
        try:
            self.root = self._make()
        except ForgeError as error:
            self._failure = error
            raise
        return self.root


def _judge(name: str, log: Path, measure: Callable[[str, Path], Result], scratch: _Scratch) -> Result:
    began, remarks = time.monotonic(), ""
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_bytes(b"")
        result = measure(name, log)
    except Cancelled:
        raise
    except NotApplicable as reason:
        result = Result(name, Status.SKIPPED, str(reason))
    except (CannotMeasure, ForgeError) as error:
        result = Result(name, Status.ERROR, str(error))
    except Exception as error:
        result = Result(name, Status.ERROR, f"the check broke: {type(error).__name__}: {error}")
        remarks = traceback.format_exc()
    if result.blocks:
        blamed = result.status is Status.ERROR and room.is_blamed(result.summary)
        result = replace(result, no_room=blamed or room.is_short(log.parent, scratch.root or log.parent))
    saved = _close_log(log, result, remarks)
    return replace(result, summary=one_line(result.summary, 400), log=saved, seconds=time.monotonic() - began)


def _close_log(log: Path, result: Result, remarks: str) -> str | None:
    """End the log with the findings and the verdict. A full disk costs the log, never the verdict."""
    lines = [remarks] if remarks else []
    for finding in result.findings:
        place = ":".join(str(part) for part in (finding.file, finding.line) if part)
        value = "" if finding.value is None else f"({finding.value})"
        lines.append(" ".join(filter(None, (place, finding.name, value))))
        if finding.detail:
            lines.append(finding.detail)
    lines.append(f"{result.name} {result.status}: {result.summary}")
    try:
        with log.open("a", encoding="utf-8") as file:
            file.write(clean("\n".join(lines)) + "\n")
    except OSError:
        return None
    return str(log)
