"""Runs a task's own tests on the base, to see that they tell the work from it, and again on the commit."""

import re
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from forge_tui.checks.changes import is_source
from forge_tui.checks.integrity.assertions import assertions_in, called_in
from forge_tui.checks.integrity.comparison import Comparison
from forge_tui.checks.integrity.excerpts import digest, excerpts, lines_of
from forge_tui.checks.integrity.runs import Results, run_crossed, run_tests
from forge_tui.pipeline.flag import Flag, FlagKind
from forge_tui.repo import listing
from forge_tui.text import one_line

_USUALLY = 2, 2.0
"""How often new tests are repeated, and the seconds after which no further repeat starts."""
_WITH_CHANCE = 10, 10.0
_CHANCE = re.compile(
    r"(?i)\brand|random|urandom|uuid|shuffle|secrets\.|\btime(?:_ns)?\(|\.now\("
    r"|getpid|thread|go func|\bhash\("
)
_PROSE = re.compile(r"""^\s*(?:#|//).*|^\s*(?:"[\w .,-]*"|'[\w .,-]*'),?$""")
"""A line that is only a comment, or only a plain string such as the name of a case."""


def _repeats(most: int, seconds: float) -> Iterator[int]:
    deadline = time.monotonic() + seconds
    return takewhile(lambda done: not done or time.monotonic() < deadline, range(most))


@dataclass(frozen=True)
class NewTests:
    compared: Comparison

    @cached_property
    def written(self) -> list[str]:
        """The ids of the passing tests that the task added, edited or made pass."""
        compared = self.compared
        edited = (test for each in compared.written for test in compared.passing_by_definition.get(each, ()))
        return list(dict.fromkeys((*compared.arrivals, *edited)))

    @cached_property
    def _suspects(self) -> list[str]:
        """The tests that may fail on the base. A table, a helper or a fixture may hold what is new."""
        compared = self.compared
        if self.written:
            return self.written
        same_file = [test for tests in compared.passing_by_definition.values() for test in tests]
        return same_file or list(compared.after.passing)

    @cached_property
    def _on_base(self) -> Results:
        compared = self.compared
        if not compared.files.touched:
            return compared.before
        if not compared.files.work:
            return compared.after
        compared.context.progress("running the new tests on the base")
        compared.context.note("The commit's tests, on the base's source:")
        is_part = 0 < len(self._suspects) < len(compared.after.passing)
        return run_crossed(
            compared.context,
            compared.suites,
            compared.files,
            source=compared.base,
            tests=compared.changes.commit,
            only=compared.selection(self._suspects) if is_part else None,
            expected=self._suspects,
        )

    def fails_on_base(self, test: str) -> bool:
        """Whether a test that passes on the commit fails, or does not even load, on the base's source."""
        if test not in self._suspects or test in self.compared.before.unsteady:
            return False
        results = self._on_base
        if test in results.passing or test in results.skipped:
            return False
        return test in results.failing or (test in self.written and self._stopped and self._can_fail(test))

    def _can_fail(self, test: str) -> bool:
        """Whether a test asserts anything. Its neighbours may be why its file does not load on the base."""
        compared = self.compared
        if (found := compared.new.find(test, compared.files.touched)) is None:
            return True
        asserted = [each.strength for each in assertions_in(found.node)]
        return any(asserted) if asserted else bool(called_in(found.node))

    @property
    def _stopped(self) -> bool:
        """Whether the run on the base failed in a way that the run on the commit did not."""
        return self._on_base.breaks_more_than(self.compared.after)

    def tell_the_work(self) -> bool:
        names_none = not all(run.tally and run.tally.cases for run in self.compared.after.runs)
        return any(map(self.fails_on_base, self._suspects)) or (names_none and self._stopped)

    def untested_flag(self) -> Flag:
        changes = self.compared.changes
        work = self.compared.files.work or list(changes.touched)
        tree = listing.tree(changes.git, changes.commit)
        fails = self.compared.after.breaks_more_than(self.compared.before)
        why = " while its tests fail" if fails else ", so nothing shows that it was done"
        text = (
            f"No test tells this work from its base{why}: "
            f"{one_line(', '.join(sorted(work, key=lambda path: not is_source(path))), 160)}."
        )
        return Flag(FlagKind.UNTESTED, text, digest=digest([(path, tree.get(path)) for path in work]))

    def flaky_flags(self) -> Iterator[Flag]:
        for test in sorted(self._flaky()):
            found = self.compared.new.find(test)
            text = f"{one_line(test, 200)} is new or edited, and passes only some of the time."
            _, shown = excerpts((), found.lines if found else ())
            path, line = (found.path, found.line) if found else (None, None)
            yield Flag(FlagKind.FLAKY, text, path, line, test, after=shown)

    def _flaky(self) -> Collection[str]:
        compared, context = self.compared, self.compared.context
        if not compared.files.touched or compared.after.breaks_more_than(compared.before):
            return ()
        # Where no test is named, the command stands for them.
        tests = set(self.written) if compared.after.cases else {suite.line for suite in compared.suites}
        if not tests or tests & compared.after.unsteady:
            return tests & compared.after.unsteady
        context.progress("running the new tests again")
        context.note("The new tests, again:")
        only = compared.selection(self.written) if self.written else None
        most, seconds = _WITH_CHANCE if self._involve_chance() else _USUALLY
        for _ in _repeats(most, seconds):
            results = run_tests(context, compared.suites, context.root, only)
            if only and tests & results.failing:
                # A test that fails every time on its own may only need the others to run first.
                only, results = None, run_tests(context, compared.suites, context.root)
            if flaky := tests & (results.failing | results.unsteady):
                return flaky
            if not compared.after.cases and results.breaks_more_than(compared.after):
                return tests
        return ()

    def _involve_chance(self) -> bool:
        """Whether the lines that the task wrote speak of random numbers, the clock or threads."""
        changes = self.compared.changes
        for path in changes.files:
            if is_source(path) or path in self.compared.files.touched:
                old, new = (set(lines_of(changes, commit, path)) for commit in (changes.base, changes.commit))
                if any(_CHANCE.search(line) and not _PROSE.match(line) for line in new - old):
                    return True
        return False
