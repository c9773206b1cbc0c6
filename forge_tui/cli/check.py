"""The `check` command, which runs checks on a commit as the daemon would."""

import argparse
from collections.abc import Sequence

from forge_tui.cli import colour, progress, shapes
from forge_tui.cli.registry import Invocation, argument, command, say, warn
from forge_tui.cli.replay import show_history
from forge_tui.commands import checks
from forge_tui.engine.check_reports import report
from forge_tui.errors import ConfigError
from forge_tui.pipeline.result import Result, Status
from forge_tui.repo import listing
from forge_tui.repo.git import Git
from forge_tui.text import count


def _how_many(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of commits. Give 1 or more.")
    return int(text)


@command(
    "check",
    "Run checks on HEAD as the daemon would. Exit 1 if one fails or cannot run.",
    argument(
        "names", nargs="*", metavar="NAME", help="the checks to run (all of the project's unless given)"
    ),
    argument("--base", metavar="REV", help="judge only what changed since REV"),
    argument("--commit", metavar="REV", help="judge REV instead of HEAD; with --history, start from it"),
    argument(
        "--history", metavar="N", type=_how_many, help="replay the last N commits, each against its parent"
    ),
    reads_only=True,
)
def check(call: Invocation) -> int:
    args = call.args
    if args.history:
        if args.base is not None:
            raise ConfigError("--history judges each commit against its own parent. Leave --base out.")
        return show_history(call)

    def finished(result: Result) -> None:
        progress.clear()
        if not args.json:
            text = report([result], for_operator=True)
            before, status, after = text.partition(f" {result.status}")
            say(colour.joined([before, colour.state(status), after]))

    here = Git(call.workspace.location.here)
    if not args.json and args.commit is None and listing.status(here, untracked=False):
        warn("Only HEAD is checked; your uncommitted changes are not.")
    results = checks.run(
        call.workspace,
        args.names,
        args.base,
        commit=args.commit,
        progress=lambda name, text: progress.show(f"{name}: {text}"),
        finished=finished,
    )
    call.report({"checks": [shapes.result(result) for result in results]}, _verdict(results))
    return int(any(result.blocks for result in results))


def _verdict(results: Sequence[Result]) -> str:
    """Sums up in one line, so that a failure is not lost above the checks that came after it."""
    blocking = [result.name for result in results if result.blocks]
    passed = sum(result.status is Status.PASSED and not result.blocks for result in results)
    figures = {
        "passed": passed,
        "skipped": sum(result.status is Status.SKIPPED for result in results),
        "advisory fell short": sum(result.fell_short and not result.blocks for result in results),
    }
    totals = ", ".join(f"{number} {what}" for what, number in figures.items() if number)
    questions = sum(len(result.questions) for result in results)
    if blocking:
        text, tone = f"FAILED: {', '.join(blocking)}", colour.Tone.BAD
    elif questions:
        text, tone = f"PASSED, with {count(questions, 'finding')} for you to judge", colour.Tone.WAITING
    elif passed:
        text, tone = "PASSED", colour.Tone.GOOD
    else:
        text, tone = "NOTHING PASSED, and nothing blocks", colour.Tone.WAITING
    return colour.joined(["\n", colour.paint(text, tone), f" ({totals})" if totals else ""])
