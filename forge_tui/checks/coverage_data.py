"""Running a project's coverage command, and matching its report to the files of the commit."""

import os
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from forge_tui.checks.changes import Changes, is_source
from forge_tui.checks.context import CannotMeasure, Context, read_timeout, require_ran
from forge_tui.checks.coverage_formats import BadReport, Report, Unit, parse_report
from forge_tui.checks.failure import only_old_tests_fail
from forge_tui.checks.tally import read_tally
from forge_tui.config.table import Table
from forge_tui.repo import nofollow
from forge_tui.text import one_line, tail


@dataclass(frozen=True)
class Coverage:
    units: Mapping[str, list[Unit]]
    """By path in the repository."""
    counts: str = "lines"

    def hits(self, path: str) -> Mapping[int, int] | None:
        """How often each measured line ran; None when the report does not have the file."""
        if path not in self.units:
            return None
        lines: dict[int, int] = {}
        for unit in self.units[path]:
            for line in range(unit.first, unit.last + 1):
                lines[line] = max(lines.get(line, 0), unit.hits)
        return lines


def validate(table: Table) -> None:
    """Check a check's own `coverage = { run, report }` key, if it has one."""
    if "coverage" in table:
        own = table.table("coverage")
        own.only(("run", "report", "timeout"))
        own.require("run")
        validate_command(own)


def validate_command(table: Table) -> None:
    read_timeout(table)
    report = PurePosixPath(table.word("report"))
    if "run" in table or "report" in table:
        table.require("run", "report")
        if report.is_absolute() or not report.parts or {"..", ".git"} & set(report.parts):
            raise table.error("report", f'"report"{table.where} must be a file inside the repository.')


def find(settings: Mapping[str, Table], table: Table) -> Table | None:
    """The coverage command for a check: its own, else that of `[checks.coverage]`, else any other's."""
    named = sorted(settings.items(), key=lambda item: item[0] != "coverage")
    candidates = [
        table.table("coverage"),
        *(other for name, other in named if other.word("kind", name) == "coverage"),
        *(other.table("coverage") for other in settings.values()),
    ]
    return next((one for one in candidates if one.word("run") and one.word("report")), None)


def measure(context: Context, table: Table) -> Coverage:
    """Run a `{ run, report }` table's command, once for all the checks of a run."""
    key = ("coverage", table.word("run"), table.word("report"))
    if key in context.shared:
        context.note(f"Coverage comes from an earlier check of this run: {table.word('run')}")
    else:
        try:
            context.shared[key] = _run(context, table.word("run"), table.word("report"), read_timeout(table))
        except CannotMeasure as error:
            context.shared[key] = error
    found: Coverage | CannotMeasure = context.shared[key]
    if isinstance(found, CannotMeasure):
        raise found
    return found


def _run(context: Context, line: str, name: str, timeout: float) -> Coverage:
    file = context.root / name
    if not file.parent.resolve().is_relative_to(context.root.resolve()):
        raise CannotMeasure(f"{name} leads out of the checkout; choose another `report`")
    # Only a report that this run wrote is evidence.
    nofollow.remove(context.root, name)
    context.progress("measuring coverage")
    outcome = context.shell(line, timeout)
    require_ran(outcome, timeout)
    tally = read_tally(outcome.output)
    if tally and tally.nothing_ran:
        raise CannotMeasure("no tests ran under the coverage command")
    if only_old_tests_fail(context, outcome, line, timeout):
        context.note("The tests that fail here fail on the base too, so the report is used.")
    elif outcome.code or (tally and tally.failures):
        reason = tally if tally and tally.failures else one_line(tail(outcome.output, 1), 120)
        raise CannotMeasure(f"the coverage command failed (exit {outcome.code}): {reason}")
    try:
        report = parse_report(nofollow.read(context.root, name))
    except OSError:
        raise CannotMeasure(f"the coverage command did not write {name}; correct `run` or `report`") from None
    except BadReport as error:
        raise CannotMeasure(f"{name} {error}") from error
    coverage = _place(context, report, name)
    if not any(coverage.units.values()):
        example = f" (it names {next(iter(report.files))})" if report.files else ""
        raise CannotMeasure(f"{name} measures no file of this checkout{example}")
    return coverage


def _place(context: Context, report: Report, name: str) -> Coverage:
    tracked = set(Changes.of(context).tracked)
    modules = go_modules(context.root, tracked) if report.counts == "statements" else []
    # A runner that was started in a subfolder writes paths from there, and its report below there.
    folders = [*report.roots, *map(str, PurePosixPath(name).parents)]
    units: dict[str, list[Unit]] = {}
    for spelled, found in report.files.items():
        path = spelled.removeprefix("file://").replace("\\", "/")
        guesses = [
            posixpath.join(to, path[len(module) :]) for module, to in modules if path.startswith(module)
        ]
        guesses += [posixpath.join(folder, path) for folder in folders]
        ours = (_inside(context.root, context.root / guess) for guess in guesses)
        if match := next((guess for guess in ours if guess in tracked), None) or _by_ending(path, tracked):
            units[match] = _merged(units[match], found) if match in units else found
        elif context.project_root and any(unit.hits for unit in found):
            theirs = _inside(context.project_root, context.root / path)
            if theirs in tracked and is_source(theirs):
                raise CannotMeasure(
                    f"the tests ran {path}, not this commit's {theirs}: is the project installed in editable "
                    "mode? Put the checkout first on the import path, as in `PYTHONPATH=src pytest`"
                )
    return Coverage(units, report.counts)


def _merged(one: list[Unit], other: list[Unit]) -> list[Unit]:
    return list(
        {(unit.first, unit.last): unit for unit in sorted(one + other, key=lambda u: u.hits)}.values()
    )


def _inside(root: Path, path: Path) -> str:
    return "" if "\0" in str(path) else os.path.relpath(os.path.realpath(path), os.path.realpath(root))


def _by_ending(path: str, tracked: set[str]) -> str | None:
    near = [known for known in tracked if known.endswith("/" + posixpath.normpath(path))]
    return near[0] if len(near) == 1 else None


def go_modules(root: Path, tracked: set[str]) -> list[tuple[str, str]]:
    """Each module's import prefix and its folder, the longest prefix first."""
    modules = []
    for path in tracked:
        if posixpath.basename(path) == "go.mod":
            text = nofollow.read(root, path).decode(errors="replace")
            if found := re.search(r'^\s*module\s+"?([^\s"]+)', text, re.MULTILINE):
                modules.append((found[1] + "/", posixpath.dirname(path)))
    return sorted(modules, key=lambda module: -len(module[0]))
