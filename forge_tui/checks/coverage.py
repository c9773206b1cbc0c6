"""`coverage`: the share of the changed lines, or with no base of all the code, that the tests run."""

from collections.abc import Iterator, Mapping
from itertools import groupby

from forge_tui.checks import coverage_data
from forge_tui.checks.changes import Changes, Scope
from forge_tui.checks.context import CannotMeasure, Context, NotApplicable, not_configured
from forge_tui.checks.coverage_data import Coverage
from forge_tui.checks.coverage_formats import Unit
from forge_tui.checks.mutation.unrun import never_runs
from forge_tui.checks.source.gaps import left_out, read_changed
from forge_tui.checks.source.syntax import Source, line_of, tokens
from forge_tui.config.table import Table
from forge_tui.pipeline.line_mark import LineMark, MarkKind
from forge_tui.pipeline.result import Finding, Result, Status
from forge_tui.repo import nofollow
from forge_tui.text import count


class CoverageCheck:
    def __init__(self, name: str, table: Table) -> None:
        table.only(("run", "report", "timeout", "min", "min_changed", *Scope.KEYS))
        coverage_data.validate_command(table)
        self.name, self.table = name, table
        self.scope = Scope.read(table)
        self.min = table.number("min", table.number("min_changed", 80, most=100), most=100)
        self.min_changed = table.number("min_changed", self.min, most=100)

    def _command(self, settings: Mapping[str, Table]) -> Table:
        return self.table if self.table.word("run") else borrowed(settings, self.table)

    def screen(self, settings: Mapping[str, Table], changes: Changes) -> None:
        self._command(settings)
        changes.sources(self.scope)

    def measure(self, context: Context) -> Result:
        changes = Changes.of(context)
        judged = {source.path: source for source in read_changed(context, self.scope)}
        coverage = coverage_data.measure(context, self._command(context.settings))
        for path in (path for path in judged if judged[path].statements):
            coverage.require_certain(path)
        units = {
            path: units_of(
                judged.get(path) or Source.parse(path, nofollow.read(context.root, path)), coverage
            )
            for path in self.scope.sources(changes.tracked)
        }
        everything = [unit for found in units.values() for unit in found]
        if context.base is None and not everything:
            raise CannotMeasure("the files in its scope have no line to cover")
        lines = {path: _new_lines(source, units[path], changes) for path, source in judged.items()}
        overall = 100 * share(everything)
        summary, unread = f"{overall:.1f}% of all {coverage.counts}", left_out(judged.values())
        figure, limit = overall, self.min
        if context.base:
            ran = [hit for found in lines.values() for hit in found.values()]
            if not ran:
                raise NotApplicable(f"no executable line changed; {summary}{unread}")
            figure, limit = 100 * sum(ran) / len(ran), self.min_changed
            summary = f"{figure:.1f}% of {count(len(ran), 'changed line')}, {summary}"
        passed = figure >= limit - 1e-9
        findings = (
            () if passed else (run for path in lines for run in _uncovered(path, lines[path], coverage))
        )
        status = Status.PASSED if passed else Status.FAILED
        advice = "" if passed else "add tests that run the lines listed"
        summary += f" (min {limit:g}%){unread}" + (advice and f"; {advice}")
        marks = tuple(
            LineMark(MarkKind.UNCOVERED, path, run[0], run[-1])
            for path in (lines if context.base else ())
            for run in _missed(lines[path])
        )
        return Result(
            self.name, status, summary, (*findings,), round(figure, 1), limit, marks=marks, role_advice=advice
        )


def borrowed(settings: Mapping[str, Table], table: Table) -> Table:
    found = coverage_data.find(settings, table)
    if found is None:
        raise not_configured("coverage", "`run` and `report`")
    return found


def units_of(source: Source, coverage: Coverage) -> list[Unit]:
    """A file that no test loaded is not in the report, and none of it ran."""
    if source.path not in coverage.units:
        return [Unit(line, line, 1, 0) for line in sorted(source.statements)]
    if source.language.traits.covers_blocks:
        return coverage.units[source.path]
    # V8 counts comments and brackets too.
    return [unit for unit in coverage.units[source.path] if unit.first in source.code]


def share(units: list[Unit]) -> float:
    total = sum(unit.weight for unit in units)
    return sum(unit.weight for unit in units if unit.hits) / total if total else 0.0


def _new_lines(source: Source, units: list[Unit], changes: Changes) -> dict[int, bool]:
    """Whether each measured line that the task wrote ran. A continuation line stands for its statement."""
    hits = Coverage({source.path: units}).hits(source.path) or {}
    reachable = set(map(line_of, tokens(source.root, never_runs))) if changes.base else source.code
    new = (
        line if line in hits else start
        for line, start in source.code.items()
        if line in reachable and changes.is_new(source.path, line)
    )
    return {line: hits[line] > 0 for line in sorted(new) if line in hits}


def _uncovered(path: str, lines: Mapping[int, bool], coverage: Coverage) -> Iterator[Finding]:
    reason = "not covered" if path in coverage.units else "not in the coverage report"
    for run in _missed(lines):
        where = f"line {run[0]}" if len(run) == 1 else f"lines {run[0]}-{run[-1]}"
        yield Finding(path, run[0], f"{where} {reason}", len(run))


def _missed(lines: Mapping[int, bool]) -> list[list[int]]:
    """Group the lines that did not run, as far as no line between them did."""
    return [list(group) for ran, group in groupby(lines, lines.get) if not ran]
