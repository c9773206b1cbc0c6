"""`mutation`: the share of faults planted in the changed code that the tests notice."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from forge_tui.checks import coverage_data
from forge_tui.checks.changes import Changes, Scope
from forge_tui.checks.context import CannotMeasure, Context, NotApplicable, not_configured
from forge_tui.checks.mutation.judging import Judge
from forge_tui.checks.mutation.mutant import Mutant, Verdict
from forge_tui.checks.mutation.scoring import score
from forge_tui.checks.mutation.stryker import run_tool
from forge_tui.config.table import Table
from forge_tui.pipeline.result import Result

if TYPE_CHECKING:
    from forge_tui.checks.mutation.selection import Selection


class Mutation:
    def __init__(self, name: str, table: Table) -> None:
        table.only(("kind", "min", "build", "coverage", "report", *Judge.KEYS, *Scope.KEYS))
        coverage_data.validate(table)
        if "report" in table:
            coverage_data.validate_command(table)
            for key in ("build", "coverage", "workers", "scheduler"):
                if key in table:
                    raise table.error(key, f'"{key}"{table.where} has no effect beside "report". Remove it.')
        self.name, self.table = name, table
        self.judge = Judge(table)
        self.least = table.number("min", 80, most=100)
        self.report = table.word("report")
        self.scope = Scope.read(table)

    def screen(self, settings: Mapping[str, Table], changes: Changes) -> None:
        if not self.judge.suite.run:
            raise not_configured(self.name, "`run`")
        changes.sources(self.scope)

    def measure(self, context: Context) -> Result:
        from forge_tui.checks.mutation.selection import Selection
        from forge_tui.checks.syntax import Source

        changes = Changes.of(context)
        self.screen(context.settings, changes)
        sources = [Source.read(context.root, path) for path in changes.sources(self.scope)]
        chosen = {source.path: Selection.of(source, changes) for source in sources}
        if self.report:
            texts = {source.path: source.data for source in sources}
            return score(self.name, self._reported(context, texts, chosen), self.least)
        return self._own(context, chosen)

    def _own(self, context: Context, chosen: Mapping[str, "Selection"]) -> Result:
        from forge_tui.checks.mutation.selection import is_covered

        sites = [site for selection in chosen.values() for site in selection.sites]
        verdicts = {site.mutant: Verdict.IGNORED for site in sites if site.ignored}
        live = [site for site in sites if not site.ignored]
        if not live:
            marked = f" but {len(sites)} marked `no mutate`" if sites else ""
            raise NotApplicable(f"the {'changed ' if context.base else ''}code has no mutation site{marked}")
        remarks = []
        if command := coverage_data.find(context.settings, self.table):
            coverage = coverage_data.measure(context, command)
            hits = {path: coverage.hits(path) for path in chosen}
            missed = (site.mutant for site in live if not is_covered(site, hits[site.mutant.file]))
            verdicts |= dict.fromkeys(missed, Verdict.NO_COVERAGE)
        else:
            remarks.append("no coverage is configured, so every mutant was run")
        ran = self.judge.verdicts(context, [site.mutant for site in live if site.mutant not in verdicts])
        if set(ran.values()) == {Verdict.SURVIVED}:
            remarks.append("no test noticed any: check that the tests import this checkout's code")
        return score(self.name, verdicts | ran, self.least, remarks)

    def _reported(
        self, context: Context, sources: Mapping[str, bytes], chosen: Mapping[str, "Selection"]
    ) -> dict[Mutant, Verdict]:
        files = run_tool(context, self.judge.suite, self.report, sources)
        verdicts: dict[Mutant, Verdict] = {}
        for path, selection in chosen.items():
            if not files.get(path) and any(not site.ignored for site in selection.sites):
                raise CannotMeasure(f"{self.report} has no mutant of {path}; mutate it, or `exclude` it")
            verdicts |= {
                one: verdict for one, verdict in files.get(path, {}).items() if selection.includes(one)
            }
        if verdicts:
            return verdicts
        if any(not site.ignored for selection in chosen.values() for site in selection.sites):
            raise CannotMeasure(f"{self.report} has no mutant in the changed code")
        raise NotApplicable("the changed code has no mutation site")
