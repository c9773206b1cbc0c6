"""`imports`: dependencies point down the layers, and make no cycle."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping

from forge_tui.checks.changes import Changes, Scope
from forge_tui.checks.context import CannotMeasure, Context, not_configured
from forge_tui.checks.import_graph import Edge, Resolver, module_of
from forge_tui.checks.syntax import Source
from forge_tui.config.table import Table
from forge_tui.pipeline.globs import matches
from forge_tui.pipeline.result import Finding, Result, Status
from forge_tui.repo import nofollow
from forge_tui.text import count


class Imports:
    def __init__(self, name: str, table: Table) -> None:
        table.only(("kind", "layers", "allow_cycles", *Scope.KEYS))
        self.name = name
        self.scope = Scope.read(table)
        self.allow_cycles = table.flag("allow_cycles")
        self.depths: dict[str, int] = {}
        for depth, layer in enumerate(table.words("layers")):
            for pattern in map(str.strip, layer.split("|")):
                if not pattern or pattern in self.depths:
                    problem = f'lists "{pattern}" twice' if pattern else "has an empty entry"
                    raise table.error("layers", f'"layers"{table.where} {problem}. Remove it.')
                self.depths[pattern] = depth

    def screen(self, settings: Mapping[str, Table], changes: Changes) -> None:
        if self.allow_cycles and not self.depths:
            raise not_configured(self.name, "`layers`")
        changes.sources(self.scope)

    def measure(self, context: Context) -> Result:
        changes = Changes.of(context)
        judged = {path: Source.read(context.root, path) for path in changes.sources(self.scope)}
        paths = self.scope.sources(changes.tracked)
        unused = [pattern for pattern in self.depths if not any(matches(path, [pattern]) for path in paths)]
        if self.depths and len(unused) == len(self.depths):
            raise CannotMeasure("no source file is in any of its `layers`; correct the paths")
        resolver = Resolver(context.root, set(changes.tracked))
        edges = {
            path: resolver.edges(judged.get(path) or Source.parse(path, nofollow.read(context.root, path)))
            for path in paths
        }
        new = [edge for path in judged for edge in self._added(edges[path], path, changes, resolver)]
        wrong = list(self._against_layers(new))
        cycles = (
            [] if self.allow_cycles else list(_cycles([e for found in edges.values() for e in found], new))
        )
        parts = [
            f"{count(len(new), 'new import' if context.base else 'import')} in {count(len(judged), 'file')}",
            f"{len(wrong)} against the layers" if self.depths else "no layers set",
            *([] if self.allow_cycles else [count(len(cycles), "cycle")]),
            *(f"no file in {pattern}" for pattern in unused),
        ]
        status = Status.FAILED if wrong or cycles else Status.PASSED
        return Result(self.name, status, ", ".join(parts), (*wrong, *cycles), len(wrong) + len(cycles), 0)

    def _layer(self, path: str) -> str | None:
        """The longest pattern wins, so that a layer can lie inside another's folder."""
        return max((pattern for pattern in self.depths if matches(path, [pattern])), key=len, default=None)

    def _added(self, edges: list[Edge], path: str, changes: Changes, resolver: Resolver) -> list[Edge]:
        """The imports that the base's version of the file did not have."""
        origin = changes.origins[path]
        if not changes.base or not origin or self._layer(origin) != self._layer(path):
            return edges
        before = resolver.edges(Source.parse(path, changes.git.read(changes.base, origin) or b""))
        known = {(edge.imported, edge.types_only) for edge in before}
        return [e for e in edges if known.isdisjoint({(e.imported, False), (e.imported, e.types_only)})]

    def _against_layers(self, edges: list[Edge]) -> Iterator[Finding]:
        for edge in edges:
            ours, theirs = self._layer(edge.importer), self._layer(edge.imported)
            if ours and theirs and ours != theirs and self.depths[theirs] <= self.depths[ours]:
                name = f"{ours} may not import {theirs}"
                yield Finding(edge.importer, edge.line, name, module_of(edge.imported))


def _cycles(edges: list[Edge], new: list[Edge]) -> Iterator[Finding]:
    """The shortest cycle through each new import, unless one that is reported has both its ends."""
    graph: dict[str, list[str]] = defaultdict(list)
    for edge in edges:
        if not edge.types_only:
            graph[module_of(edge.importer)].append(module_of(edge.imported))
    reported: set[str] = set()
    searched: dict[str, dict[str, str]] = {}
    for edge in new:
        start, end = module_of(edge.imported), module_of(edge.importer)
        if edge.types_only or {start, end} <= reported:
            continue
        if start not in searched:
            searched[start] = _reachable(graph, start)
        if end in searched[start]:
            way = [end]
            while way[-1] != start:
                way.append(searched[start][way[-1]])
            reported.update(way)
            yield Finding(edge.importer, edge.line, "import cycle", " → ".join([end, *reversed(way)]))


def _reachable(graph: Mapping[str, list[str]], start: str) -> dict[str, str]:
    """Each module that `start` leads to, and the one before it on a shortest way."""
    before, queue = {start: start}, deque([start])
    while queue:
        here = queue.popleft()
        for there in graph.get(here, ()):
            if there not in before:
                before[there] = here
                queue.append(there)
    return before
