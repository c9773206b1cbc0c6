"""`red-green`: the tests that a fix brings fail on the base, and pass on the commit."""

import os
from collections.abc import Mapping

from forge_tui.checks.changes import Changes, Scope, is_test
from forge_tui.checks.context import (
    CannotMeasure,
    Context,
    NotApplicable,
    not_configured,
    read_timeout,
    require_ran,
)
from forge_tui.checks.failure import Failure, base_failure, only_old_tests_fail
from forge_tui.checks.tally import read_tally
from forge_tui.config.table import Table
from forge_tui.pipeline.result import Finding, Result, Status
from forge_tui.process import Outcome
from forge_tui.repo.git import Git
from forge_tui.text import count


class RedGreen:
    def __init__(self, name: str, table: Table) -> None:
        table.only(("kind", "run", "timeout", *Scope.KEYS))
        read_timeout(table)
        table.word("run")
        self.name, self.table = name, table
        self.scope = Scope.read(table)

    def _command(self, settings: Mapping[str, Table]) -> tuple[str, float]:
        for table in (self.table, settings.get("tests")):
            if table and table.word("run"):
                return table.word("run"), read_timeout(self.table if "timeout" in self.table else table)
        raise not_configured("tests", "`run`")

    def screen(self, settings: Mapping[str, Table], changes: Changes) -> None:
        self._command(settings)
        if changes.base is None:
            raise NotApplicable("it needs a base to compare with")

    def _is_test(self, path: str) -> bool:
        return self.scope.covers(path) and bool(
            self.scope.paths or is_test(path) or path.endswith(".feature")
        )

    def measure(self, context: Context) -> Result:
        changes = Changes.of(context)
        self.screen(context.settings, changes)
        line, timeout = self._command(context.settings)
        tests = list(filter(self._is_test, changes.files))
        if not tests:
            return Result(self.name, Status.FAILED, "no test was added or edited; add one that shows the bug")
        context.progress("running the tests on the commit")
        outcome = _tested(context.shell(line, timeout), timeout, "on the commit")
        if outcome.code and not only_old_tests_fail(context, outcome, line, timeout):
            still = Failure.of(outcome, context.root)
            findings = tuple(Finding(None, None, test) for test in (still.tests if still else ()))
            return Result(self.name, Status.FAILED, "not green: the tests fail on the commit", findings)
        red = self._red(context, outcome)
        if red is None:
            findings = tuple(Finding(path, None, "passes without the fix") for path in tests)
            return Result(self.name, Status.FAILED, "not red: the new tests pass on the base too", findings)
        what = count(len(red), "test") if red else "the tests"
        return Result(self.name, Status.PASSED, f"{what} failed on the base and passed on the commit")

    def _red(self, context: Context, green: Outcome) -> set[str] | None:
        """What the commit's tests break on the base: names if the runner gives them, None if nothing."""
        assert context.base
        line, timeout = self._command(context.settings)
        context.progress("running the new tests on the base")
        context.note("On the base, with the commit's tests:")
        paths = b"\0".join(map(os.fsencode, filter(self._is_test, Changes.of(context).touched)))
        with context.checkout(context.base) as root:
            listed = "--pathspec-from-file=-", "--pathspec-file-nul"
            literal = {"GIT_LITERAL_PATHSPECS": "1"}
            Git(root).run("restore", f"--source={context.commit}", *listed, stdin=paths, env=literal)
            outcome = _tested(context.shell(line, timeout, cwd=root), timeout, "on the base")
            failure = Failure.of(outcome, root)
        if outcome.code == 0:
            return None
        if read_tally(green.output) and not read_tally(outcome.output):
            raise CannotMeasure("the test runner crashed on the base, which does not show the bug")
        if failure is None:
            return set()
        # What was broken before, or still is, proves nothing about the fix.
        old, still = base_failure(context, line, timeout), Failure.of(green, context.root)
        if not failure.tests:
            return None if old and failure.adds_nothing_to(old) else set()
        return set(failure.tests).difference(*(known.tests for known in (old, still) if known)) or None


def _tested(outcome: Outcome, timeout: float, where: str) -> Outcome:
    try:
        require_ran(outcome, timeout)
    except CannotMeasure as error:
        raise CannotMeasure(f"{where}: {error}") from error
    tally = read_tally(outcome.output)
    if tally and tally.nothing_ran:
        raise CannotMeasure(f"no tests ran {where}")
    return outcome
