"""`mutation-sites`: a limit on the logic in one file, counted without running a test."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from forge_tui.checks.changes import Changes, Scope
from forge_tui.checks.context import Cancelled, Context
from forge_tui.config.table import Table
from forge_tui.pipeline.result import Finding, Result, Status
from forge_tui.text import count

if TYPE_CHECKING:
    from forge_tui.checks.syntax import Source


class MutationSites:
    def __init__(self, name: str, table: Table) -> None:
        table.only(("kind", "max", *Scope.KEYS))
        self.name = name
        self.most = table.integer("max", 100)
        self.scope = Scope.read(table)

    def screen(self, settings: Mapping[str, Table], changes: Changes) -> None:
        changes.sources(self.scope)

    def measure(self, context: Context) -> Result:
        from forge_tui.checks.syntax import Source

        changes, counts = Changes.of(context), {}
        for path in changes.sources(self.scope):
            if context.cancel.is_set():
                raise Cancelled
            context.progress(f"counting {path}")
            counts[path] = _sites(Source.read(context.root, path))
        over = {path: sites for path, sites in counts.items() if sites > self.most}
        old = [path for path in over if over[path] <= _sites_before(path, changes)]
        judged = {path: sites for path, sites in counts.items() if path not in old}
        findings = tuple(
            Finding(path, None, "mutation sites", over[path])
            for path in sorted(over, key=lambda path: -over[path])
            if path not in old
        )
        most = max(judged.values(), default=0)
        summary = (
            f"at most {count(most, 'site')} in a file (max {self.most}), of {count(len(judged), 'file')}"
        )
        if findings:
            summary += f"; split {count(len(findings), 'file')}"
        if old:
            summary += f"; {count(len(old), 'file')} over the limit on the base did not grow"
        status = Status.FAILED if findings else Status.PASSED
        return Result(self.name, status, summary, findings, most, self.most)


def _sites(source: "Source") -> int:
    from forge_tui.checks.mutation.mutator import survey

    return sum(not site.ignored for site in survey(source).sites)


def _sites_before(path: str, changes: Changes) -> int:
    from forge_tui.checks.syntax import Source

    origin = changes.origins[path]
    data = changes.git.read(changes.base, origin) if changes.base and origin else None
    return _sites(Source.parse(path, data)) if data else 0
