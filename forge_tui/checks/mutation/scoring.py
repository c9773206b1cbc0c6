"""Turns the verdicts on mutants into a check's result."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from forge_tui.checks.context import CannotMeasure
from forge_tui.checks.mutation.executor import ONLY_TESTS
from forge_tui.checks.mutation.mutant import Mutant, Verdict
from forge_tui.pipeline.line_mark import LineMark, MarkKind
from forge_tui.pipeline.result import Finding, Result, Status
from forge_tui.text import count

_UNDETECTED = {
    Verdict.SURVIVED: "survived",
    Verdict.NO_COVERAGE: "not covered",
    Verdict.UNCLEAR: "failed no named test",
}
_WORDS = {
    **_UNDETECTED,
    Verdict.TIMEOUT: "by time-out",
    Verdict.COMPILE_ERROR: "did not compile",
    Verdict.RUNTIME_ERROR: "could not run",
    Verdict.IGNORED: "marked to be left alone",
}
_TELLING = ("statement", "return", "boolean", "operator", "boundary", "constant")
"""A test that misses a lost statement misses more than one that misses a changed constant."""
_SHOWN_IN_A_FILE = 5
_MOST_MARKS = 500
_ADVICE = (
    "add or tighten tests until they fail for the listed faults, or remove code that makes no difference"
)


def score(
    name: str,
    verdicts: Mapping[Mutant, Verdict],
    least: float,
    remarks: Sequence[str] = (),
    advice: str = _ADVICE,
    *,
    shows_all: bool = False,
) -> Result:
    counts = Counter(verdicts.values())
    detected = counts[Verdict.KILLED] + counts[Verdict.TIMEOUT]
    judged = detected + sum(counts[verdict] for verdict in _UNDETECTED)
    details = [f"{counts[verdict]} {words}" for verdict, words in _WORDS.items() if counts[verdict]]
    if not judged:
        raise CannotMeasure(
            f"none of {count(len(verdicts), 'mutant')} could be judged: {', '.join(details)}; read the log"
        )
    # Rounded down, so that a figure which misses the limit never reads as meeting it.
    figure = math.floor(1000 * detected / judged) / 10
    missed = [mutant for mutant, verdict in verdicts.items() if verdict in _UNDETECTED]
    missed.sort(key=lambda mutant: (mutant.file, mutant.start))
    shown = missed if shows_all else _most_telling(missed, verdicts)
    findings = tuple(
        Finding(one.file, one.line, one.kind, _UNDETECTED[verdicts[one]], one.diff()) for one in shown
    )
    if len(shown) < len(missed):
        remarks = [
            *remarks,
            f"the {len(shown)} most telling shown" if shown[1:] else "the most telling shown",
        ]
    head = f"score {figure:g}% (min {least:g}%): {detected} of {count(judged, 'mutant')} detected"
    passed = 100 * detected >= least * judged
    if not passed and 100 * (detected + counts[Verdict.UNCLEAR]) >= least * judged:
        raise CannotMeasure(
            f"{count(counts[Verdict.UNCLEAR], 'mutant')} failed the test command but no test in it, so a "
            "linter's verdict cannot be told from a test's; ask the operator",
            operator_advice=ONLY_TESTS,
        )
    summary = "; ".join([", ".join([head, *details]), *remarks, *([] if passed else [advice])])
    status, marks = Status.PASSED if passed else Status.FAILED, _marks(missed[:_MOST_MARKS], verdicts)
    return Result(
        name,
        status,
        summary,
        findings,
        figure,
        least,
        marks=marks,
        mutants=judged,
        mutants_detected=detected,
        role_advice="" if passed else advice,
    )


def _marks(missed: Sequence[Mutant], verdicts: Mapping[Mutant, Verdict]) -> tuple[LineMark, ...]:
    """Mark each mutant that survived, and the line of each that no test reaches."""
    found = (
        LineMark(MarkKind.UNCOVERED, one.file, one.line, one.line)
        if verdicts[one] is Verdict.NO_COVERAGE
        else LineMark(MarkKind.MUTANT, one.file, one.line, one.line, one.diff().partition("\n")[2])
        for one in missed
    )
    return tuple(dict.fromkeys(found))


def _most_telling(missed: Sequence[Mutant], verdicts: Mapping[Mutant, Verdict]) -> list[Mutant]:
    """One for each line and a handful for each file. Those that tests ran come before unreached ones."""

    def rank(mutant: Mutant) -> tuple[bool, int]:
        kind = _TELLING.index(mutant.kind) if mutant.kind in _TELLING else len(_TELLING)
        return verdicts[mutant] is not Verdict.SURVIVED, kind

    lines: defaultdict[str, set[int]] = defaultdict(set)
    shown = []
    for mutant in sorted(missed, key=rank):
        if mutant.line not in lines[mutant.file] and len(lines[mutant.file]) < _SHOWN_IN_A_FILE:
            lines[mutant.file].add(mutant.line)
            shown.append(mutant)
    return shown
