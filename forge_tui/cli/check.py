"""`check`."""

import os
import sys

from forge_tui.cli import shapes
from forge_tui.cli.registry import Invocation, argument, command, say, warn
from forge_tui.commands import checks
from forge_tui.daemon.verify import report
from forge_tui.pipeline.result import Result
from forge_tui.repo.git import Git
from forge_tui.text import one_line


@command(
    "check",
    "Run checks on HEAD as the daemon would. Exit 1 if one fails or cannot run.",
    argument(
        "names", nargs="*", metavar="NAME", help="the checks to run (all of the project's unless given)"
    ),
    argument("--base", metavar="REV", help="judge only what changed since REV"),
    reads_only=True,
)
def check(call: Invocation) -> int:
    live = os.isatty(2)

    def progress(name: str, text: str) -> None:
        if live:
            print(f"\r\x1b[K{one_line(f'{name}: {text}', 76)}", end="", file=sys.stderr, flush=True)

    def finished(result: Result) -> None:
        if live:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
        if not call.args.json:
            say(report([result]))

    if not call.args.json and Git(call.workspace.location.here).run("status", "--porcelain", "-uno"):
        warn("Only HEAD is checked; your uncommitted changes are not.")
    results = checks.run(
        call.workspace, call.args.names, call.args.base, progress=progress, finished=finished
    )
    call.report({"checks": [shapes.result(result) for result in results]}, "")
    return int(any(result.blocks for result in results))
