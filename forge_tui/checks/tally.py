"""Reading what a test runner printed: pytest, unittest, go test, node --test, jest and vitest."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

from forge_tui.text import clean, count


@dataclass(frozen=True)
class Tally:
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    failures: tuple[str, ...] = ()
    """The names of what failed, where the runner prints them."""
    packages: int = 0
    """Go packages that passed without naming their tests."""

    @property
    def nothing_ran(self) -> bool:
        return not (self.passed or self.failed or self.failures or self.packages)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.passed + other.passed,
            self.failed + other.failed,
            self.skipped + other.skipped,
            tuple(dict.fromkeys(self.failures + other.failures)),
            self.packages + other.packages,
        )

    def __str__(self) -> str:
        if self.passed or (self.failed and not self.packages):
            counts = f"tests {self.passed}/{self.passed + self.failed}"
            return counts + (f", {self.skipped} skipped" if self.skipped else "")
        failed = self.failed or len(self.failures)
        return f"{count(failed, 'test')} failed" if failed else f"{count(self.packages, 'package')} passed"


def read_tally(output: str) -> Tally | None:
    """The sum over every runner that spoke; None when the output is not a known runner's."""
    text = clean(output)
    found = [tally for reader in _READERS if (tally := reader(text))]
    return sum(found, Tally()) if found else None


def _all(pattern: str, text: str) -> list[str]:
    return re.findall(pattern, text, re.MULTILINE)


def _counted(summary: str, failures: list[str]) -> Tally:
    """From a line such as `2 failed, 3 passed`."""

    def total(words: str) -> int:
        return sum(map(int, _all(rf"\b(\d{{1,9}}) (?:{words})\b", summary)))

    counts = total("passed|xpassed"), total("failed|errors?"), total("skipped|todo|xfailed")
    return Tally(*counts, tuple(failures))


def _pytest(text: str) -> Tally | None:
    counts = r"\d+ (?:passed|failed|skipped|deselected|errors?|warnings?|xfailed|xpassed|tests? collected)"
    summaries = _all(rf"^(?:=+ )?((?:no tests ran|{counts}).*) in [\d.]+s\b", text)
    failures = _all(r"^(?:FAILED|ERROR) ([^\s(]\S*?\.\w+(?:::.+?)?)(?: - .*)?$", text)
    summary = " ".join(summaries)
    return _counted(summary, failures if _all("failed|error", summary) else []) if summary else None


def _unittest(text: str) -> Tally | None:
    runs = re.findall(
        r"^Ran (\d{1,9}) tests? in [\d.]+s\n+(?:OK|FAILED|NO TESTS RAN)(.*)", text, re.MULTILINE
    )
    if not runs:
        return None
    verdicts = " ".join(verdict for _, verdict in runs)
    failed = sum(map(int, _all(r"(?:(?<!expected )failures|errors|successes)=(\d{1,9})", verdicts)))
    skipped = sum(map(int, _all(r"(?:skipped|expected failures)=(\d{1,9})", verdicts)))
    passed = max(0, sum(int(ran) for ran, _ in runs) - failed - skipped)
    return Tally(passed, failed, skipped, tuple(_all(r"^(?:FAIL|ERROR): (\S+ \(.*)$", text)))


def _go(text: str) -> Tally | None:
    text = re.sub(r'(?m)^\{"(?:Time|Action|ImportPath)":.*\}$\n?', _go_event, text)
    if not _all(r"^(?:ok  |FAIL|\?   )\t\S+|^\t\S+\t+coverage: |^no packages to test", text):
        return None
    failures, names = [], []
    for name, package in re.findall(r"^ *--- FAIL: (\S+)|^FAIL\t(\S+)", text, re.MULTILINE):
        if name:
            names.append(name)
        else:
            # A package that fails with no test to blame did not build, or crashed.
            failures += [f"{package}.{test}" for test in names] or [package]
            names = []
    passed, failed, skipped = (len(_all(rf"^--- {word}: ", text)) for word in ("PASS", "FAIL", "SKIP"))
    quiet = [] if "=== RUN" in text else _all(r"^ok  \t(?!.*\[no tests to run\])", text)
    counted = failed if "=== RUN" in text else 0
    return Tally(passed, counted, skipped, tuple(failures), len(quiet))


def _go_event(line: re.Match[str]) -> str:
    try:
        return str(json.loads(line[0]).get("Output", ""))
    except ValueError:
        return line[0]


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
    summaries = _all(r"^Tests: +(.*\d+ total)$", text)
    if not summaries and not _all(r"^No tests found", text):
        return None
    failures, file = [], ""
    for path, name in re.findall(r"^ ?FAIL +(\S+)|^  ● (?!Console$)(.+)$", text, re.MULTILINE):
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


_READERS: tuple[Callable[[str], Tally | None], ...] = (_pytest, _unittest, _go, _node, _jest, _vitest)
