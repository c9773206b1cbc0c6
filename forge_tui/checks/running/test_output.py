"""Counts the passed, failed and skipped tests in what the known test runners print."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from forge_tui.text import clean, count

_PYTEST_COUNT = r"\d+ (?:passed|failed|skipped|deselected|errors?|warnings?|xfailed|xpassed|tests? collected)"
_PYTEST_FILE = r"(?>[^\s(]\S*?\.\w+(?=::| - |$))"
_PYTEST_FAILURE = (
    rf"^(?>(?:FAILED|ERROR|SUBFAILED[\[(].*?[\])]) (?={_PYTEST_FILE}))"
    # A parameter in brackets may hold the " - " that otherwise starts the message.
    rf"({_PYTEST_FILE}(?:::[^\[\n]+?(?:\[.*?\])?)?)(?: - .*)?$"
)
_GO_MARK = re.compile(r"(?:=== (?:RUN|CONT|NAME|PAUSE) +|--- (PASS|FAIL|SKIP): )(\S+)")


class CaseStatus(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Case:
    """One test of a run."""

    id: str
    """The same in every checkout. Two tests may share one."""
    verdict: CaseStatus
    message: str = ""
    """Why it failed."""


@dataclass(frozen=True)
class Tally:
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    failures: tuple[str, ...] = ()
    """The names of what failed, where the runner prints them."""
    packages: int = 0
    """Go packages that passed without naming their tests."""
    cases: tuple[Case, ...] = ()
    """Every test, where a report or the output names them all."""

    @classmethod
    def of(cls, cases: Iterable[Case]) -> "Tally":
        cases = tuple(cases)
        counts = Counter(case.verdict for case in cases)
        failures = tuple(case.id for case in cases if case.verdict is CaseStatus.FAILED)
        return cls(
            counts[CaseStatus.PASSED], len(failures), counts[CaseStatus.SKIPPED], failures, cases=cases
        )

    @classmethod
    def total(cls, tallies: Sequence["Tally"]) -> "Tally":
        """Add up any number of tallies in one pass."""
        return cls(
            sum(each.passed for each in tallies),
            sum(each.failed for each in tallies),
            sum(each.skipped for each in tallies),
            tuple(dict.fromkeys(name for each in tallies for name in each.failures)),
            sum(each.packages for each in tallies),
            tuple(case for each in tallies for case in each.cases),
        )

    @property
    def has_failures(self) -> bool:
        return bool(self.failed or self.failures)

    @property
    def nothing_ran(self) -> bool:
        return not (self.passed or self.failed or self.failures or self.packages)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally.total([self, other])

    def __str__(self) -> str:
        # A package that does not build is a failure, and no test.
        if self.failed or (self.passed and not self.failures):
            counts = f"{self.passed} of {self.passed + self.failed} tests passed"
            return counts + (f", {self.skipped} skipped" if self.skipped else "")
        failed = len(self.failures)
        return f"{count(failed, 'test')} failed" if failed else f"{count(self.packages, 'package')} passed"


def read_tally(output: str) -> Tally | None:
    """The sum over every runner that spoke; None when the output is not a known runner's."""
    found = read_tallies(output)
    return sum(found.values(), Tally()) if found else None


def read_tallies(output: str) -> dict[str, Tally]:
    """What each runner that spoke printed, by the runner's name."""
    text = clean(output)
    return {runner: tally for runner, reader in _READERS.items() if (tally := reader(text))}


def _all(pattern: str, text: str) -> list[str]:
    return re.findall(pattern, text, re.MULTILINE)


def _counted(summary: str, failures: list[str]) -> Tally:
    """From a line such as `2 failed, 3 passed`."""

    def total(words: str) -> int:
        return sum(map(int, _all(rf"\b(\d{{1,9}}) (?:{words})\b", summary)))

    passed, failed = total("passed|xpassed|passing"), total("failed|errors?|failing")
    return Tally(passed, failed, total("skipped|todo|xfailed|ignored|pending"), tuple(failures))


def _pytest(text: str) -> Tally | None:
    summaries = _all(rf"^(?:=+ )?((?:no tests ran|{_PYTEST_COUNT}).*) in [\d.]+s\b", text)
    failures = _all(_PYTEST_FAILURE, text)
    summary = " ".join(summaries)
    if not summary:
        # With -qq the failures are listed, and nothing is counted.
        listed = failures and _all(r"^=+ short test summary info =+$", text)
        return Tally(failures=tuple(failures)) if listed else None
    return _counted(summary, failures if _all("failed|error", summary) else [])


def _unittest(text: str) -> Tally | None:
    """Also Django's runner, which prints no "Ran" line when it finds nothing."""
    runs = re.findall(
        r"^Ran (\d{1,9}) tests? in [\d.]+s\n+(?:OK|FAILED|NO TESTS RAN)(.*)", text, re.MULTILINE
    )
    if not runs:
        return Tally() if _all(r"^Found 0 test\(s\)\.$", text) else None
    verdicts = " ".join(verdict for _, verdict in runs)
    failed = sum(map(int, _all(r"(?:(?<!expected )failures|errors|successes)=(\d{1,9})", verdicts)))
    skipped = sum(map(int, _all(r"(?:skipped|expected failures)=(\d{1,9})", verdicts)))
    passed = max(0, sum(int(ran) for ran, _ in runs) - failed - skipped)
    failures = _all(r"^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+ \(.*)$", text) if failed else []
    return Tally(passed, failed, skipped, tuple(failures))


def _go(text: str) -> Tally | None:
    text = re.sub(r'(?m)^\{"(?:Time|Action|ImportPath)":.*\}$\n?', _go_event, text)
    if not _all(r"^(?:ok  |FAIL|\?   )\t\S+|^\t\S+\t+coverage: |^no packages to test", text):
        return None
    parts = re.split(r"(?m)^(ok  |FAIL)\t(\S+)(.*)$", text)
    packages = zip(parts[::4], parts[1::4], parts[2::4], parts[3::4], strict=False)
    tally = Tally.total([_go_package(*package) for package in packages])
    # The compiler speaks before any test runs, so its words are far from the end of the log.
    errors = dict(re.findall(r"(?m)^# (\S++).*\n((?:(?>\S+\.go:\d|\t).*\n)+)", text))
    unbuilt = [Case(name, CaseStatus.FAILED, errors[name]) for name in tally.failures if name in errors]
    return replace(tally, cases=(*tally.cases, *unbuilt))


def _go_package(text: str, word: str, package: str, remark: str) -> Tally:
    cases = _go_cases(text, package)
    failures = tuple(case.id for case in cases if case.verdict is CaseStatus.FAILED)
    # A package that fails with no test to blame did not build, or crashed.
    failures = (failures or (package,)) if word == "FAIL" else ()
    if "=== RUN" not in text:
        return Tally(failures=failures, packages=int(not failures and "[no tests to run]" not in remark))
    counted = Tally.of(case for case in cases if "/" not in case.id.removeprefix(package))
    return replace(counted, failed=counted.failed if failures else 0, failures=failures, cases=tuple(cases))


def _go_cases(text: str, package: str) -> list[Case]:
    verdicts = {"PASS": CaseStatus.PASSED, "FAIL": CaseStatus.FAILED, "SKIP": CaseStatus.SKIPPED}
    ended: list[tuple[str, CaseStatus]] = []
    said: defaultdict[str, list[str]] = defaultdict(list)
    current = ""
    for line in text.split("\n"):
        # A test that prints no newline leaves its words in front of the mark.
        if mark := _GO_MARK.search(line):
            current = mark[2]
            if mark[1]:
                ended.append((current, verdicts[mark[1]]))
        else:
            said[current].append(line)
    below: defaultdict[str, set[CaseStatus]] = defaultdict(set)
    for name, verdict in ended:
        below[name.rpartition("/")[0]].add(verdict)
    messages = {name: "\n".join(lines) for name, lines in said.items()}
    return [
        Case(f"{package}.{name}", verdict, messages.get(name, ""))
        if verdict is CaseStatus.FAILED
        # Go passes a test whose every subtest was skipped.
        else Case(f"{package}.{name}", CaseStatus.SKIPPED if below[name] == {CaseStatus.SKIPPED} else verdict)
        for name, verdict in ended
    ]


def _go_event(line: re.Match[str]) -> str:
    try:
        return str(json.loads(line[0]).get("Output", ""))
    except ValueError:
        return line[0]


def _cargo(text: str) -> Tally | None:
    summaries = _all(r"^test result: (?:ok|FAILED)\. (\d+ passed; \d+ failed; \d+ ignored)", text)
    if not summaries:
        return None
    listed = "".join(_all(r"^failures:\n((?:    .+\n)+)\ntest result: ", text))
    # A doc test's name holds its line, which any edit above it moves.
    return _counted(" ".join(summaries), _all(r"^    (.+?)(?: \(line \d+\))?$", listed))


def _mocha(text: str) -> Tally | None:
    summaries = _all(r"^  \d+ passing \(\d+m?s?\)(?:\n  \d+ (?:pending|failing))*$", text)
    return _counted(" ".join(summaries), []) if summaries else None


def _ava(text: str) -> Tally | None:
    summary = " ".join(_all(r"^  ─\n\n((?:  \d+ [a-z ]+$\n?)+)", text))

    def total(words: str) -> int:
        return sum(map(int, _all(rf"\b(\d{{1,9}}) (?:{words})", summary)))

    # An error outside any test also fails the run, and a "known failure" does not.
    failed = total("tests? failed|hooks? failed|uncaught exception|unhandled rejection")
    skipped = total("tests? skipped|tests? todo|known failure")
    failures = tuple(_all(r"^  [✘×] \[fail\]: (.+)$", text))
    # The summary of a failed run leaves out how many tests passed.
    passed = total("tests? passed") or len(_all(r"^  [✔√] (?!\[expected fail\])", text))
    return Tally(passed, failed, skipped, failures) if summary else None


def _node(text: str) -> Tally | None:
    if not _all(r"^[#ℹ] tests \d+$", text):
        return None

    def total(words: str) -> int:
        return sum(map(int, _all(rf"^[#ℹ] (?:{words}) (\d{{1,9}})$", text)))

    # Node reports a file that holds no test as one passing test, named by its path.
    empty = len(_all(r"^(?:ok \d+ - |✔ )\S+\.[cm]?[jt]s(?: \([\d.]+ms\))?$", text))
    failures = _all(r"^ *not ok \d+ - (?!.* # TODO)(.*)$", text) + _all(r"^ *✖ (.*) \([\d.]+ms\)$", text)
    return Tally(max(0, total("pass") - empty), total("fail|cancelled"), total("skipped|todo"), (*failures,))


def _jest(text: str) -> Tally | None:
    summaries = _all(r"^Tests: ++(.*\d total)$", text)
    if not summaries and not _all(r"^No tests found", text):
        return None
    failures, file = [], ""
    for path, name in re.findall(
        r"^ ?FAIL ++(?:.* )?(\S+\.\w+)(?: \([^()\n]*\))?$|^  ● (?!Console$)(.+)$", text, re.MULTILINE
    ):
        file = path or file
        # Jest marks its warnings in the same way, but under no failed file.
        if name and file:
            failures.append(f"{file} › {name}")
    return _counted(" ".join(summaries), failures)


def _vitest(text: str) -> Tally | None:
    summaries = _all(r"^ +Tests  (no tests|\d+ .*\(\d+\))$", text)
    if not summaries and not _all(r"^No test files found", text):
        return None
    return _counted(" ".join(summaries), _all(r"^ FAIL  (.+)$", text))


_READERS: dict[str, Callable[[str], Tally | None]] = {
    "pytest": _pytest,
    "unittest": _unittest,
    "go": _go,
    "cargo": _cargo,
    "node": _node,
    "jest": _jest,
    "vitest": _vitest,
    "mocha": _mocha,
    "ava": _ava,
}
