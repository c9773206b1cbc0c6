"""Prints the verdict on each past commit, for `check --history`."""

from collections import Counter
from collections.abc import Iterator

from forge_tui.cli import colour, progress, shapes
from forge_tui.cli.registry import Invocation, say
from forge_tui.commands.replay import Replayed, ReplayStatus, replay
from forge_tui.pipeline.result import Result
from forge_tui.repo.lineage import HistoryStep
from forge_tui.text import count, one_line

_MOST_FINDINGS = 10
_TOTALS = {
    ReplayStatus.FAILED: "rejected",
    ReplayStatus.PREEXISTING: "with only the parent's failures",
    ReplayStatus.UNMEASURED: "not measured",
    ReplayStatus.ERROR: "could not be checked",
}


def show_history(call: Invocation) -> int:
    """Prints each commit's verdict as it comes, then the total. Ctrl-C keeps what is finished."""
    args, interrupted = call.args, False
    done: list[Replayed] = []

    def working(step: HistoryStep, name: str, text: str) -> None:
        progress.show(f"{len(done) + 1}/{args.history} {step.commit[:10]} {name}: {text}")

    try:
        for replayed in replay(call.workspace, args.names, args.history, args.commit, progress=working):
            done.append(replayed)
            progress.clear()
            if not args.json:
                say(colour.joined(_lines(replayed), "\n"))
    except KeyboardInterrupt:
        interrupted = True
        progress.clear()
    verdicts, seconds = Counter(it.verdict for it in done), sum(it.seconds for it in done)
    total = {"commits": len(done), **{it.value: verdicts[it] for it in ReplayStatus}, "seconds": seconds}
    total["needs_person"] = asked = sum(bool(it.why_asked) for it in done)
    total["untested"] = untested = sum(it.untested for it in done)
    data = {"commits": list(map(_shape, done)), "total": total, "interrupted": interrupted}
    early = f"The history here ends after {count(len(done), 'commit')}. " if len(done) < args.history else ""
    call.report(
        data, f"\n{'Interrupted. ' if interrupted else early}{_total(verdicts, asked, untested, seconds)}"
    )
    return 130 if interrupted else int(any(result.blocks for it in done for result in it.results))


def _shape(it: Replayed) -> shapes.Json:
    return {
        "commit": it.step.commit,
        "base": it.step.parent,
        "subject": it.step.subject,
        "status": it.verdict,
        "reason": it.reason or None,
        "needs_person": bool(it.why_asked),
        "untested": it.untested,
        "why": it.why_asked,
        "flags": list(map(shapes.flag, it.flags)),
        "seconds": it.seconds,
        "checks": [shapes.result(result) for result in it.results],
    }


def _lines(it: Replayed) -> Iterator[str]:
    rest = f"{it.seconds:6.1f} s  {one_line(it.step.subject, 72)}"
    yield colour.joined([f"{it.step.commit[:10]} ", colour.state(f"{it.verdict:<11}"), rest], " ")
    if it.reason:
        yield f"  {it.reason}"
    asked = [why for why in it.why_asked if why != it.reason]
    yield from (f"  needs a person: {one_line(why, 400)}" for why in asked[:_MOST_FINDINGS])
    if asked[_MOST_FINDINGS:]:
        yield f"  and {len(asked) - _MOST_FINDINGS} more"
    if it.untested:
        yield "  no test tells it from its parent, so it needs a person or `task add --keeps-behaviour`"
    for result in it.results:
        if result.fell_short:
            yield from _why(result)
        if result.flaky:
            yield f"  {result.name} passed on a second run; flaky: {one_line(', '.join(result.flaky), 200)}"


def _why(result: Result) -> Iterator[str]:
    yield f"  {result.name} {result.status}{' (advisory)' * result.advisory}: {result.summary}"
    for finding in result.findings[:_MOST_FINDINGS]:
        place = ":".join(str(part) for part in (finding.file, finding.line) if part)
        value = "" if finding.value is None else f"({finding.value})"
        yield "    " + one_line(f"{place} {finding.name} {value}", 200)
    if (more := len(result.findings) - _MOST_FINDINGS) > 0:
        yield f"    and {more} more"
    if result.operator_advice:
        yield f"    {result.operator_advice}"
    if result.log:
        yield f"    log: {result.log}"


def _total(verdicts: Counter[ReplayStatus], asked: int, untested: int, seconds: float) -> str:
    passed = f"{verdicts[ReplayStatus.PASSED]} of {count(verdicts.total(), 'commit')} would have passed"
    others = [f"{verdicts[verdict]} {words}" for verdict, words in _TOTALS.items() if verdicts[verdict]]
    others += [f"{asked} would have needed a person"] if asked else []
    others += [f"{untested} would have needed --keeps-behaviour or a person"] if untested else []
    return f"{'; '.join([passed, *others])}. That took {seconds:.1f} s."
