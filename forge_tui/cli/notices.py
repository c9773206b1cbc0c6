"""The `notify` commands, which test the targets of notices, and list and resend deliveries."""

import sys

from forge_tui import notify
from forge_tui.cli.layout import table
from forge_tui.cli.registry import Invocation, argument, command, warn
from forge_tui.commands import notices
from forge_tui.config.user import user_file
from forge_tui.engine import daemon_lock


@command("notify test", "Send a test notice to each target. Exit 1 if one fails.")
def test(call: Invocation) -> int:
    targets = notices.targets()
    receipts = notify.test(targets)
    if targets.bell and sys.stderr.isatty():
        print("\a", end="", file=sys.stderr, flush=True)
        receipts.insert(0, ("bell", notify.Receipt(True, "rung in this terminal")))
    rows = ((label, "delivered" if it.arrived else "failed", it.answer) for label, it in receipts)
    call.report(
        [{"target": label, "arrived": it.arrived, "answer": it.answer} for label, it in receipts],
        table(("target", "state", "answer"), rows, limit=None),
    )
    if not (targets.urls or targets.desktop or targets.phone):
        warn(f"No target beyond the terminal is set. Add `urls` under [notify] in {user_file()}.")
    failed = [label for label, it in receipts if not it.arrived]
    if failed:
        warn(f"forge-tui: the notice did not reach {', '.join(failed)}. Check [notify] in {user_file()}.")
    return 1 if failed else 0


@command("notify list", "List deliveries, newest first.", reads_only=True)
def listing(call: Invocation) -> None:
    found = notices.listing(call.workspace)
    rows = ((it.id, it.state, it.label, notice.title, it.attempts, it.answer or None) for notice, it in found)
    call.report(
        [notify.as_json(*pair) for pair in found],
        table(("id", "state", "target", "notice", "tries", "answer"), rows, "There are no notices yet."),
    )


@command("notify resend", "Queue a delivery afresh.", argument("id"))
def resend(call: Invocation) -> None:
    queued = {row.id for row in notices.resend(call.workspace, call.args.id)}
    found = [(notice, row) for notice, row in notices.listing(call.workspace) if row.id in queued]
    lines = [f"Queued delivery {row.id} to {row.label}." for _, row in found]
    lines += (
        []
        if daemon_lock.holder(call.workspace.state)
        else ["No daemon is running; it goes out when one starts."]
    )
    call.report([notify.as_json(*pair) for pair in found], "\n".join(lines))
