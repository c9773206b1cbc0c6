"""Runs the base's tests against the task's source, and no more of them than the task could have swayed."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import PurePosixPath

from forge_tui.checks.integrity.comparison import Comparison, by_definition
from forge_tui.checks.integrity.excerpts import lines_of
from forge_tui.checks.integrity.runs import Results, run_crossed
from forge_tui.checks.running import names
from forge_tui.checks.running.selection import Selection
from forge_tui.repo import listing

_REACHES_OTHER_FILES = re.compile(
    r"^\s*(?!(?:self|this|tt?|tc)\.)\w+[.\[][^\s=(]* ?=(?!=)"
    r"|(?<!\.)\bsetattr\(|\.start\(\)|\bglobal\b|\bautouse\b"
    r"|^(?:def pytest_|def setUpModule|def load_tests|func init\(|func TestMain\(|var _)"
    r"|^(?!describe|it\b|test|import)[\w.]+\(|^\t\w+ = "
)
"""A line of a test file that may change what the tests of other files see, if they share a process."""


@dataclass(frozen=True)
class OldRun:
    """What the base's tests say of the task's source."""

    results: Results
    asked: Counter[str]
    """The tests that passed on the base, and that this run was to repeat."""


def run_old_tests(compared: Comparison) -> OldRun:
    before, context = compared.before, compared.context
    steady = Counter({test: n for test, n in before.passing.items() if test not in before.unsteady})
    if not compared.files.touched:
        return OldRun(compared.after, steady)
    if not compared.files.work or (before.tally.nothing_ran and not before.passed):
        return OldRun(before, Counter())
    only = _swayed_files(compared)
    if only is not None:
        own = by_definition(compared.old, steady, only.files)
        steady = Counter({test: steady[test] for tests in own.values() for test in tests})
        if not only.files:
            return OldRun(compared.after, steady)
    context.progress("running the base's tests on the new source")
    context.note("The base's tests, on the commit's source:")
    results = run_crossed(
        context,
        compared.suites,
        compared.files,
        source=compared.changes.commit,
        tests=compared.base,
        only=only,
        expected=steady,
    )
    return OldRun(results, steady)


def _swayed_files(compared: Comparison) -> Selection | None:
    """The base's test files that the task edited, or None if its edits may bear on any test."""
    changes = compared.changes
    # A snapshot bears only on the test file that it is named after.
    touched = {re.sub(r"__snapshots__/([^/]+)\.snap$", r"\1", path) for path in compared.files.touched}
    old_tests = [each for each in compared.old.within(touched) if each.is_test]
    with_tests = {each.path for each in (*old_tests, *compared.new_definitions) if each.is_test}
    if not compared.before.cases or not with_tests.issuperset(touched):
        return None
    for path in touched:
        old, new = (lines_of(changes, commit, path) for commit in (changes.base, changes.commit))
        if any(map(_REACHES_OTHER_FILES.search, set(new) - set(old))) and not _is_isolated(compared, path):
            return None
    unchanged = {(each.path, each.titles, each.words) for each in compared.new_definitions}
    helpers = (each for each in compared.old_definitions if not each.is_test)
    edited = {each.path for each in helpers if (each.path, each.titles, each.words) not in unchanged}
    if any(_may_lend_helpers(compared, path) for path in edited):
        return None
    # A runner that is handed a file may run it, though the project's command leaves it out.
    paths = {each.path for each in old_tests}
    ran = {p for case in compared.before.cases for p in compared.old.files_of(names.parse(case.id), paths)}
    # Python's tests may run only where another file inherits them.
    return None if any(path.endswith(".py") for path in paths - ran) else Selection(tuple(sorted(ran)))


def _may_lend_helpers(compared: Comparison, path: str) -> bool:
    """Whether another file may use this one's helpers. In Go it needs no import."""
    name = PurePosixPath(path).stem
    if path.endswith(".go") or name in ("__init__", "index"):
        return True
    return any(other != path for other in listing.mentioning(compared.changes.git, compared.base, name))


def _is_isolated(compared: Comparison, path: str) -> bool:
    """Whether a file's runner is one that gives each file its own modules: jest, vitest or Node's."""
    is_mocha = any("mocha" in line for line in lines_of(compared.changes, compared.base, "package.json"))
    return not is_mocha and not path.endswith((".py", ".go"))
