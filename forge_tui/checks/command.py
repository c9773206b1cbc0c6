"""The plain check: a command of the project's own, judged by its exit code."""

from collections.abc import Mapping

from forge_tui.checks.changes import Changes, Scope
from forge_tui.checks.context import (
    CannotMeasure,
    Context,
    NotApplicable,
    not_configured,
    read_timeout,
    require_ran,
)
from forge_tui.checks.failure import Failure, base_failure
from forge_tui.checks.tally import read_tally
from forge_tui.config.table import Table
from forge_tui.pipeline.result import Finding, Result, Status
from forge_tui.text import one_line, tail


class CommandCheck:
    def __init__(self, name: str, table: Table) -> None:
        table.only(("kind", "run", "timeout", *Scope.KEYS))
        self.name = name
        self.line = table.word("run")
        self.timeout = read_timeout(table)
        self.scope = Scope.read(table)

    def screen(self, settings: Mapping[str, Table], changes: Changes) -> None:
        if not self.line:
            raise not_configured(self.name, "`run`")
        if self.scope != Scope() and not any(map(self.scope.covers, changes.touched)):
            raise NotApplicable("nothing in its scope changed")

    def measure(self, context: Context) -> Result:
        context.progress(f"running {self.line}")
        outcome = context.shell(self.line, self.timeout)
        require_ran(outcome, self.timeout)
        tally = read_tally(outcome.output)
        if tally and tally.nothing_ran:
            raise CannotMeasure("no tests ran" + (f": {tally.skipped} skipped" if tally.skipped else ""))
        # `pytest | tee log` exits 0 whatever the tests did.
        if outcome.code == 0 and not (tally and (tally.failed or tally.failures)):
            return Result(self.name, Status.PASSED, str(tally or "exit 0"))
        if tally and (tally.failed or tally.failures):
            summary = str(tally)
        else:
            last = one_line(tail(outcome.output, 1), 120)
            summary = f"exit {outcome.code}" + (f": {last}" if last else "")
        failure = Failure.of(outcome, context.root)
        base = failure and base_failure(context, self.line, self.timeout)
        preexisting = bool(failure and base and failure.adds_nothing_to(base))
        findings = tuple(
            Finding(None, None, test, "fails on the base too" if base and test in base.tests else None)
            for test in (failure.tests if failure else tally.failures if tally else ())
        )
        if preexisting:
            summary += "; the base fails in the same way"
        return Result(self.name, Status.FAILED, summary, findings, preexisting=preexisting)
