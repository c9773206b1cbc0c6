"""The `mail` commands, which show the roles' mail and deal with mail that failed."""

import time

from forge_tui.cli import shapes
from forge_tui.cli.layout import table
from forge_tui.cli.registry import Invocation, argument, command
from forge_tui.clock import span
from forge_tui.commands import mail
from forge_tui.text import one_line

_ID = argument("id")


@command(
    "mail list",
    "List every queue, and the latest mail that is done with.",
    argument("--role"),
    reads_only=True,
)
def listing(call: Invocation) -> None:
    found, now = mail.listing(call.workspace, call.args.role), time.time()
    rows = (
        (
            m.id,
            m.role,
            m.box,
            f"{m.priority:02}",
            m.sender,
            span(now - m.created),
            one_line(mail.subject(m), 70),
        )
        for m in found
    )
    headings = ("id", "role", "box", "priority", "from", "age", "text")
    call.report([shapes.mail(each) for each in found], table(headings, rows, "No mail."))


@command("mail show", "Show one message.", _ID, reads_only=True)
def show(call: Invocation) -> None:
    found = mail.find(call.workspace, call.args.id)
    head = f"Mail {found.id} from {found.sender}, in {found.role}'s {found.box}"
    call.report(shapes.mail(found), f"{head}\n\n{mail.content(call.workspace, found)}")


@command("mail retry", "Put a failed file back into its outbox.", _ID)
def retry(call: Invocation) -> None:
    call.report(shapes.mail(mail.retry(call.workspace, call.args.id)), "It is back in the outbox.")


@command("mail drop", "Withdraw failed mail or a waiting note.", _ID)
def drop(call: Invocation) -> None:
    call.report(shapes.mail(mail.drop(call.workspace, call.args.id)), "Dropped.")


@command("mail reroute", "Give a waiting note to another role.", _ID, argument("role"))
def reroute(call: Invocation) -> None:
    moved = mail.reroute(call.workspace, call.args.id, call.args.role)
    call.report(shapes.mail(moved), f"It is now mail {moved.id}, for {moved.role}.")
