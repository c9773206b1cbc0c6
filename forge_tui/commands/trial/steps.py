"""Runs the steps of a trial in order, and records what they find."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from forge_tui.checks.catalog import kind_of, only_enabled
from forge_tui.checks.context import Cancelled
from forge_tui.commands import checks
from forge_tui.commands.diagnosis import Diagnosis, Level
from forge_tui.commands.trial import advice, hooks, ignored
from forge_tui.engine.check_runs import CheckRunner
from forge_tui.engine.settings import Settings, check_settings
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.pipeline.landing import checks_that_test
from forge_tui.pipeline.result import Fault, Result, Status
from forge_tui.repo import submodules
from forge_tui.text import one_line

PATIENCE = 300.0
"""The seconds that one step may take."""


class Ending(StrEnum):
    FINISHED = "finished"
    INTERRUPTED = "interrupted"
    TIMED_OUT = "timed_out"
    ERROR = "error"


@dataclass(frozen=True)
class Trial:
    commit: str | None = None
    ending: Ending = Ending.FINISHED
    seconds: float = 0.0
    suite_seconds: float | None = None
    failing_tests: tuple[str, ...] = ()
    flaky_tests: tuple[str, ...] = ()
    ignored_files: tuple[str, ...] = ()
    """Those with which a failing command did better."""
    missing_submodules: tuple[str, ...] = ()
    results: tuple[Result, ...] = ()
    findings: tuple[Diagnosis, ...] = ()

    @property
    def ok(self) -> bool:
        return all(finding.status is Level.OK for finding in self.findings)


@dataclass(frozen=True)
class TrialListener:
    """The callbacks through which a trial reports its steps, its progress and its findings."""

    step: Callable[[str], None] = lambda _what: None
    progress: Callable[[str], None] = lambda _text: None
    found: Callable[[Diagnosis], None] = lambda _finding: None


def try_config(
    workspace: Workspace,
    listener: TrialListener,
    patience: float = PATIENCE,
    cancel: threading.Event | None = None,
) -> Trial:
    """Tries the trusted commands on HEAD. A failure, a hang and Ctrl-C all end as findings.

    Setting `cancel` ends the trial as a hang does.
    """
    began, steps = time.monotonic(), _Steps(workspace, listener, patience, cancel or threading.Event())
    try:
        steps.take_all()
    except KeyboardInterrupt:
        steps.end(Ending.INTERRUPTED, f"Interrupted while trying {steps.current}.")
    except Cancelled:
        hint = "If it is only slow, run `forge-tui doctor --trial --trial-timeout SECONDS`."
        steps.end(
            Ending.TIMED_OUT, f"Stopped, because trying {steps.current} took over {patience:g} s. {hint}"
        )
    except (ForgeError, OSError) as error:
        steps.end(Ending.ERROR, f"Could not try {steps.current}: {one_line(str(error), 1000)}")
    return replace(steps.trial, seconds=time.monotonic() - began)


@dataclass
class _Steps:
    workspace: Workspace
    listener: TrialListener
    patience: float
    _cancel: threading.Event
    trial: Trial = field(default_factory=Trial)
    current: str = "the config"
    _timer: threading.Timer | None = None

    def take_all(self) -> None:
        settings = checks.trusted_settings(self.workspace)
        commit = checks.commit_named(self.workspace, None)
        self.trial = replace(self.trial, commit=commit)
        try:
            self._try_submodules(commit)
            failed = self._try_commands(settings, commit)
            self._try_hooks(settings, commit)
            self._try_ignored_files(settings, commit, failed)
        finally:
            self._stop_timer()

    def end(self, ending: Ending, text: str) -> None:
        self.trial = replace(self.trial, ending=ending)
        self._report(Diagnosis("trial", Level.WARNING, text))

    def _try_submodules(self, commit: str) -> None:
        if submodules.links(self.workspace.git, commit):
            self._begin("the submodules")
            with self.workspace.worktrees.scratch(commit) as checkout:
                left_out = self.workspace.worktrees.furnish(checkout)
            self.trial = replace(self.trial, missing_submodules=tuple(it.path for it in left_out))
            self._report(*map(advice.on_submodule, left_out))

    def _try_commands(self, settings: Settings, commit: str) -> list[Result]:
        """Runs the plain commands and then coverage, and returns the failures that a file might mend."""
        pack, tables = settings.pack, only_enabled(check_settings(settings.pack))
        suites = checks_that_test(pack)
        kinds = {name: kind_of(name, table) for name, table in tables.items() if table.word("run")}
        plain = [name for name in kinds if kinds[name] == "command"]
        names = sorted(plain, key=lambda name: name not in suites)
        names += [name for name in kinds if kinds[name] == "coverage"]
        failed: list[Result] = []

        def progress(name: str, text: str) -> None:
            if name != self.current:
                self._begin(name)
            self.listener.progress(f"{name}: {text}")

        def finished(result: Result) -> None:
            self._record(result, is_suite=result.name in suites)
            if result.fault and any(it.summary == result.summary for it in failed):
                return  # One failed set-up, or one fault of the machine, is told once.
            if result.name in plain:
                allows_old = tables[result.name].flag("allow_old_failures")
                self._report(
                    *advice.on_command(result, is_suite=result.name in suites, allows_old=allows_old)
                )
                if result.fell_short:
                    failed.append(result)
            else:
                self._report(*advice.on_coverage(result, not any(it.name in suites for it in failed)))

        if names:
            runner = self._runner(self.workspace, settings)
            runner.check(pack, names, commit, None, progress=progress, finished=finished, side_by_side=False)
        self._report(*advice.on_unmeasured(pack))
        return [result for result in failed if result.fault is not Fault.MACHINE]

    def _try_hooks(self, settings: Settings, commit: str) -> None:
        if names := hooks.installed(self.workspace):
            self._begin("a role's commit")
            log = self.workspace.state / "logs" / "trial-commit.log"
            log.parent.mkdir(exist_ok=True)
            log.write_bytes(b"")
            try:
                refusal = hooks.refusal(self._runner(self.workspace, settings), settings, commit, log)
            except ForgeError as error:
                text = f"A role's commit could not be tried: {one_line(str(error), 500)}"
                self._report(Diagnosis("hooks", Level.WARNING, text))
            else:
                self._report(advice.on_hooks(names, refusal))

    def _try_ignored_files(self, settings: Settings, commit: str, failed: Sequence[Result]) -> None:
        if not (failed and (paths := ignored.candidates(self.workspace))):
            return
        self._begin("what failed with the files that git ignores")

        def run(lent: ignored.Paths) -> list[Result]:
            self.listener.progress(f"with {', '.join(lent) or 'no ignored file'}")
            runner = self._runner(ignored.lending(self.workspace, lent), settings)
            return runner.check(settings.pack, [result.name for result in failed], commit, None)

        if needed := ignored.needed(paths, failed, run):
            self.trial = replace(self.trial, ignored_files=needed)
            self._report(advice.on_ignored(needed))

    def _runner(self, workspace: Workspace, settings: Settings) -> CheckRunner:
        return CheckRunner(workspace, settings.config, self._cancel, progress=self.listener.progress)

    def _begin(self, what: str) -> None:
        self._stop_timer()
        self.current, self._timer = what, threading.Timer(self.patience, self._cancel.set)
        self._timer.daemon = True
        self._timer.start()
        self.listener.step(what)

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _record(self, result: Result, *, is_suite: bool) -> None:
        it = self.trial
        flaky = tuple(dict.fromkeys((*it.flaky_tests, *result.flaky)))
        it = replace(it, results=(*it.results, result), flaky_tests=flaky)
        if is_suite and result.command_seconds is not None:
            it = replace(it, suite_seconds=(it.suite_seconds or 0) + result.command_seconds)
        if is_suite and result.status is Status.FAILED:
            it = replace(it, failing_tests=(*it.failing_tests, *advice.failing_tests(result)))
        self.trial = it

    def _report(self, *findings: Diagnosis) -> None:
        self.trial = replace(self.trial, findings=(*self.trial.findings, *findings))
        for finding in findings:
            self.listener.found(finding)
