"""Lists the roles' mail, and retries, drops or reroutes mail that cannot arrive."""

import time
from dataclasses import replace

from forge_tui.commands import roles
from forge_tui.engine import assignments
from forge_tui.engine.workspace import Workspace, has_worktree, mailbox_of
from forge_tui.errors import ForgeError
from forge_tui.mail.folder import Unreadable
from forge_tui.pipeline.alert_kinds import FAILED_MAIL
from forge_tui.pipeline.mail import Box, Mail, in_order
from forge_tui.store.audit import OPERATOR
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.text import clean, without_hashes


def listing(workspace: Workspace, role: str | None = None, history: int = 200) -> list[Mail]:
    """Lists failed, in-process and new mail, then the latest that was sent or completed."""
    table = workspace.store.mail
    failed, in_process, new = (table.in_box(box, role) for box in (Box.FAILED, Box.IN_PROCESS, Box.NEW))
    return [*failed, *in_process, *in_order(new), *table.history(role, history)]


def find(workspace: Workspace, identity: str | int) -> Mail:
    mail = workspace.store.mail.lookup(identity)
    if mail is None:
        raise ForgeError(f'There is no mail "{identity}". `forge-tui mail list` shows the queues.')
    return mail


def subject(mail: Mail) -> str:
    """Returns the start of what the mail says, or why it failed, for a list."""
    problem = mail.message if mail.box is Box.FAILED else ""
    return without_hashes((problem or mail.reason or mail.message or mail.body)[:1000])


def content(workspace: Workspace, mail: Mail) -> str:
    """Returns the text to show: the body, or for failed mail its reason and the start of the file."""
    seat = workspace.seat(mail.role)
    if mail.box is not Box.FAILED or not mail.file or not has_worktree(seat):
        return mail.reason or mail.body
    try:
        text = clean(mailbox_of(seat).failed.read(mail.file, 64_000)[0])
    except (Unreadable, OSError):
        text = "(The file cannot be shown.)"
    return f"{mail.reason}\n\n{mailbox_of(seat).failed.path / mail.file}\n\n{text}"


def retry(workspace: Workspace, identity: str | int) -> Mail:
    """Put a failed file back into its outbox, as it is now."""
    mail = find(workspace, identity)
    if mail.box is not Box.FAILED or mail.file is None:
        raise ForgeError(f"Mail {mail.id} has not failed, so there is nothing to retry.")
    mailbox = mailbox_of(workspace.seat(mail.role))
    try:
        mailbox.failed.move(mail.file, mailbox.outbox, f"{time.time_ns()}-{mail.file[-80:]}")
        mailbox.failed.remove(f"{mail.file}.error")
    except OSError as error:
        raise ForgeError(
            f"{mailbox.failed.path / mail.file} cannot be sent again: {error.strerror}. Drop it."
        ) from error
    return _withdraw(workspace, mail, AuditKind.MAIL_RETRIED)


def drop(workspace: Workspace, identity: str | int) -> Mail:
    """Withdraw failed mail or a waiting note. A failed file stays in failed/."""
    with workspace.store.transaction():
        mail = find(workspace, identity)
        if mail.box is not Box.FAILED:
            _require_waiting_note(workspace, mail)
        return _withdraw(workspace, mail, AuditKind.MAIL_DROPPED)


def reroute(workspace: Workspace, identity: str | int, role: str) -> Mail:
    seat = roles.find(workspace, role)
    with workspace.store.transaction():
        mail = find(workspace, identity)
        _require_waiting_note(workspace, mail)
        _withdraw(workspace, mail, AuditKind.MAIL_REROUTED)
        return assignments.send(workspace, replace(mail, role=seat.name, to=(), taken=None, batch=None))


def _require_waiting_note(workspace: Workspace, mail: Mail) -> None:
    if mail.box is not Box.NEW:
        raise ForgeError(f"Mail {mail.id} is not waiting: it is {mail.box}.")
    if mail.task:
        raise ForgeError(f'Mail {mail.id} carries the task "{mail.task_name}". Cancel the task instead.')
    held = workspace.store.assignment(mail.role)
    if held and mail.id in held.mail:
        raise ForgeError(
            f"{mail.role} had taken mail {mail.id} before it stopped. Restart it to finish that."
        )


def _withdraw(workspace: Workspace, mail: Mail, kind: AuditKind) -> Mail:
    store = workspace.store
    with store.transaction():
        store.resolve(FAILED_MAIL, str(mail.id))
        store.audit.record(kind, OPERATOR, f"mail {mail.id} of {mail.role}", role=mail.role)
        return assignments.refile(store, mail.id, Box.DROPPED)
