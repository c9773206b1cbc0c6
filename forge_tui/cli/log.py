"""The `log` command, which prints, follows or verifies the audit log."""

import json
import sys
import time

from forge_tui.cli import shapes
from forge_tui.cli.registry import Invocation, argument, command, write
from forge_tui.commands.log import Event, Filter, after, before, first_break, length
from forge_tui.errors import ForgeError
from forge_tui.text import clean, count, one_line


@command(
    "log",
    "Show the audit log.",
    argument("--follow", "-f", action="store_true", help="keep printing new events"),
    argument("--verify", action="store_true", help="check the hash chain"),
    argument("--last", "-n", type=int, metavar="N", help="begin with the last N events"),
    *(argument(f"--{name}", help=f"only events of this {name}") for name in ("role", "task", "kind")),
    argument("--search", metavar="TEXT", help="only events that hold TEXT"),
    reads_only=True,
)
def log(call: Invocation) -> None:
    args, workspace = call.args, call.workspace
    if args.verify:
        _verify(call)
        return
    only, seq = Filter(args.role, args.task, args.kind, args.search), 0
    if args.last is not None:
        seq = min(
            (event.seq - 1 for event in before(workspace, None, only, max(0, args.last))),
            default=length(workspace),
        )
    while (events := after(workspace, seq, only)) or args.follow:
        for event in events:
            text = json.dumps(shapes.event(event)) if args.json else clean(line(event))
            if not write(f"{text}\n", sys.stdout):
                return
            seq = event.seq
        if not events:
            time.sleep(0.2)


def line(event: Event) -> str:
    about = " ".join(
        filter(None, (event.task and one_line(event.task), event.commit and f"commit {event.commit[:10]}"))
    )
    text = " · ".join(filter(None, (about, one_line(event.text, 200))))
    return f"{event.time[:19]}Z {event.actor:<10} {event.kind:<14} {text}"


def _verify(call: Invocation) -> None:
    broken, events = first_break(call.workspace), length(call.workspace)
    text = "" if broken else f"The chain is whole: {count(events, 'event')}."
    call.report({"ok": broken is None, "events": events, "broken_at": broken}, text)
    if broken:
        raise ForgeError(
            f"The audit log was changed: event {broken} is altered or missing. Do not rely on later ones."
        )
