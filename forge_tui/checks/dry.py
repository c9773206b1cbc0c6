"""`dry`: copied code, found by jscpd."""

import json
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from forge_tui.checks.changes import Changes, Language, Scope
from forge_tui.checks.context import CannotMeasure, Context, NotApplicable, read_timeout, require_ran
from forge_tui.checks.syntax import IMPORTS, Source
from forge_tui.config.table import Table
from forge_tui.pipeline.result import Finding, Result, Status
from forge_tui.repo import nofollow
from forge_tui.repo.worktrees import scratch_home
from forge_tui.text import count, one_line, tail

INSTALL = "pip install 'jscpd>=5.4'"
_SUFFIXES = {
    Language.PYTHON: "py",
    Language.GO: "go",
    Language.JAVASCRIPT: "js",
    Language.TYPESCRIPT: "ts",
    Language.TSX: "tsx",
}


@dataclass(frozen=True)
class Fragment:
    path: str
    first: int
    last: int


def find_jscpd() -> str | None:
    folders = [str(Path(sys.executable).parent), os.environ.get("PATH", "")]
    return shutil.which("jscpd", path=os.pathsep.join(folders))


class Dry:
    def __init__(self, name: str, table: Table) -> None:
        table.only(("kind", "max", "min_lines", "min_tokens", "timeout", *Scope.KEYS))
        self.name = name
        self.scope = Scope.read(table)
        self.max = table.number("max", 3, most=100)
        self.min_lines = table.integer("min_lines", 5, least=1)
        self.min_tokens = table.integer("min_tokens", 50, least=1)
        self.timeout = read_timeout(table)

    def screen(self, settings: Mapping[str, Table], changes: Changes) -> None:
        changes.sources(self.scope)

    def measure(self, context: Context) -> Result:
        changes = Changes.of(context)
        written = {
            path: {line for line in Source.read(context.root, path).code if changes.is_new(path, line)}
            for path in changes.sources(self.scope)
        }
        total = sum(map(len, written.values()))
        if not total:
            raise NotApplicable("no code was added") if context.base else CannotMeasure("its files are empty")
        copied: set[tuple[str, int]] = set()
        findings = []
        for one, other in self._clones(context, self.scope.sources(changes.tracked)):
            # Of two new fragments, only the later one is the copy.
            for copy, original in ((other, one), (one, other)):
                size = copy.last - copy.first + 1
                lines = written.get(copy.path, set()).intersection(range(copy.first, copy.last + 1))
                # A small edit inside an old clone does not make the clone the task's.
                if lines and (not context.base or len(lines) >= min(self.min_lines, size / 2)):
                    copied.update((copy.path, line) for line in lines)
                    name = f"repeats {original.path}:{original.first}-{original.last}"
                    findings.append(Finding(copy.path, copy.first, name, size))
                    break
        figure = 100 * len(copied) / total
        passed = figure <= self.max
        judged = count(total, "changed line" if context.base else "line")
        summary = f"{figure:.1f}% of {judged} copied, {count(len(findings), 'clone')} (max {self.max:g}%)"
        status = Status.PASSED if passed else Status.FAILED
        return Result(self.name, status, summary, () if passed else (*findings,), round(figure, 1), self.max)

    def _clones(self, context: Context, paths: list[str]) -> list[tuple[Fragment, Fragment]]:
        program = find_jscpd()
        if program is None:
            raise CannotMeasure(f"jscpd is not installed; run `{INSTALL}` where forge-tui is installed")
        context.progress(f"comparing {count(len(paths), 'file')}")
        # jscpd reads copies, so that no config file or magic comment in the commit can hide a clone.
        with tempfile.TemporaryDirectory(prefix="forge-dry-", dir=scratch_home()) as name:
            folder = Path(name)
            (folder / "code").mkdir()
            for number, path in enumerate(paths):
                source = Source.parse(path, nofollow.read(context.root, path))
                copy = folder / "code" / f"{number:06}.{_SUFFIXES[source.language]}"
                copy.write_bytes(source.without({"comment", *IMPORTS}))
            limits = ["--min-lines", str(self.min_lines), "--min-tokens", str(self.min_tokens)]
            options = "--ignore-identifiers --max-size 100mb --no-gitignore --no-colors --reporters json"
            line = shlex.join([program, "code", *limits, *options.split(), "--output", "report"])
            outcome = context.shell(line, self.timeout, cwd=folder, shared=[folder])
            require_ran(outcome, self.timeout)
            try:
                clones = json.loads(nofollow.read(folder, "report/jscpd-report.json"))["duplicates"]
                return [(_fragment(c["firstFile"], paths), _fragment(c["secondFile"], paths)) for c in clones]
            except (OSError, ValueError, LookupError, TypeError) as error:
                said = one_line(tail(outcome.output, 3), 160)
                raise CannotMeasure(f"jscpd gave no report ({said}); it needs `{INSTALL}`") from error


def _fragment(found: Mapping[str, str], paths: list[str]) -> Fragment:
    return Fragment(paths[int(Path(found["name"]).stem)], int(found["start"]), int(found["end"]))
