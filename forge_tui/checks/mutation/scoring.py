"""From verdicts to a check's result."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from forge_tui.checks.context import CannotMeasure
from forge_tui.checks.mutation.mutant import Mutant, Verdict
from forge_tui.pipeline.result import Finding, Result, Status
from forge_tui.text import count

_UNDETECTED = {Verdict.SURVIVED: "survived", Verdict.NO_COVERAGE: "not covered"}
_WORDS = {
    **_UNDETECTED,
    Verdict.TIMEOUT: "by time-out",
    Verdict.COMPILE_ERROR: "did not compile",
    Verdict.RUNTIME_ERROR: "could not run",
    Verdict.IGNORED: "marked to be left alone",
}


def score(name: str, verdicts: Mapping[Mutant, Verdict], least: float, remarks: Sequence[str] = ()) -> Result:
    counts = Counter(verdicts.values())
    detected = counts[Verdict.KILLED] + counts[Verdict.TIMEOUT]
    judged = detected + sum(counts[verdict] for verdict in _UNDETECTED)
    details = [f"{counts[verdict]} {words}" for verdict, words in _WORDS.items() if counts[verdict]]
    if not judged:
        raise CannotMeasure(f"none of {count(len(verdicts), 'mutant')} could be judged: {', '.join(details)}")
    # Rounded down, so that a figure which misses the limit never reads as meeting it.
    figure = math.floor(1000 * detected / judged) / 10
    findings = tuple(
        Finding(mutant.file, mutant.line, mutant.kind, _UNDETECTED[verdict], mutant.diff())
        for mutant, verdict in sorted(verdicts.items(), key=lambda item: (item[0].file, item[0].start))
        if verdict in _UNDETECTED
    )
    head = f"score {figure:g}% (min {least:g}%): {detected} of {count(judged, 'mutant')} detected"
    status = Status.PASSED if 100 * detected >= least * judged else Status.FAILED
    return Result(name, status, "; ".join([", ".join([head, *details]), *remarks]), findings, figure, least)
