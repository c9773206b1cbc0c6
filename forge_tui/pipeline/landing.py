"""Rules for asking the operator before work lands. Every reason to ask is shown at one gate."""

import re
from collections.abc import Sequence
from dataclasses import replace

from forge_tui.pipeline.concern import Clearance, Concern, Reason
from forge_tui.pipeline.flag import Flag
from forge_tui.pipeline.gate import LANDING, Gate
from forge_tui.pipeline.move import Move, hold
from forge_tui.pipeline.pack import Pack
from forge_tui.pipeline.result import Result, Status
from forge_tui.pipeline.task import Task

_TEST_WORDS = {"test", "tests", "pytest", "unit", "spec", "specs", "integration", "e2e", "acceptance", "qa"}
_TEST_WORDS |= {"unittest", "unittests", "doctest", "doctests", "vitest", "testing"}


def names_tests(name: str) -> bool:
    """Whether a check's name says that it runs tests."""
    return not _TEST_WORDS.isdisjoint(re.split("[-_]", name))


def checks_that_test(pack: Pack, results: Sequence[Result] = ()) -> list[str]:
    """The pack's test commands: those whose name says so, and those in which a runner counted tests."""
    counted = {result.name for result in results if result.tests_ran}
    return [it for it in pack.all_checks if it in pack.commands and (it in counted or names_tests(it))]


def unmeasured(pack: Pack, results: Sequence[Result] = ()) -> Concern | None:
    """Why no test vouches for the work, if none does. A check with no result yet may still do so."""
    found = {result.name: result for result in results}
    gaps = [_gap(pack, name, found.get(name)) for name in checks_that_test(pack, results)]
    if None in gaps:
        return None
    cause, remedy = next(filter(None, gaps), None) or _no_test_command(pack)
    return Concern(Reason.UNMEASURED, f"No test vouches for this work: {cause}.", remedy)


def _no_test_command(pack: Pack) -> tuple[str, str]:
    table = pack.checks.get("tests", {})
    if table.get("enabled") is False:
        return "[checks.tests] is switched off", "remove `enabled = false` from it in forge.toml"
    if table.get("run"):
        return f"no stage of {pack.name} runs `tests`", "add it to the checks of a stage"
    return "forge.toml has no test command", 'add [checks.tests] with run = "your test command" to it'


def _gap(pack: Pack, name: str, result: Result | None) -> tuple[str, str] | None:
    """Why one test command vouches for nothing, and the remedy."""
    if pack.checks[name].get("advisory"):
        return f"[checks.{name}] is only advisory", "remove `advisory = true` from it in forge.toml"
    if result is None or result.status is Status.PASSED:
        return None
    if result.status is Status.SKIPPED:
        return f"`{name}` covers none of its files", f"widen the scope of [checks.{name}] in forge.toml"
    if result.status is Status.FAILED and result.findings and result.tests_ran != len(result.findings):
        return None  # The tests that it does not name have passed.
    return f"`{name}` fails, and shows no test that passed", f"make `{name}` pass on the target branch"


def concerns(
    task: Task, pack: Pack, results: Sequence[Result], flags: Sequence[Flag] = (), risks: Sequence[str] = ()
) -> tuple[Concern, ...]:
    """The reasons to ask about the task's commit, less those that the operator has answered.

    `flags` are those that are still open, and `risks` says why the project's `[review]` holds.
    """
    overridden = {
        given.check for given in task.overrides if given.commit == task.commit and not given.standing
    }
    counted = [result for result in results if result.name not in overridden]
    found = [
        unmeasured(pack, counted) if Reason.UNMEASURED in pack.ask_when else None,
        Concern(Reason.REVIEW, " ".join(risks)) if risks and pack.lands else None,
    ]
    unanswered = [it for it in found if it and Clearance(task.commit, it.reason) not in task.clearances]
    text = flags[0].text if len(flags) == 1 else f"{len(flags)} findings need your decision."
    return (*([Concern(Reason.FINDINGS, text, flags=tuple(flags))] if flags else []), *unanswered)


def ask(task: Task, reasons: Sequence[Concern], back_to: int | None) -> Move:
    """Hold a task that is ready to land at a gate that gives every reason."""
    lines = [
        " ".join(concern.text for concern in reasons),
        f"Approve to land this commit on {task.target}, or request changes.",
    ]
    if remedies := [f"To stop being asked, {concern.remedy}." for concern in reasons if concern.remedy]:
        rerun = f"After a change to forge.toml, `forge-tui task rerun {task.slug}` checks this commit again."
        lines += [*remedies, rerun]
    flags = tuple(flag.text for concern in reasons for flag in concern.flags)
    gate = Gate(LANDING, "\n\n".join(lines), flags=flags, back_to=back_to, concerns=tuple(reasons))
    return hold(replace(task, concerns=tuple(reasons)), gate)
