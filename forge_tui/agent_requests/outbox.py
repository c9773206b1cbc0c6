"""Reads the seats' outboxes and has each request answered.

A bad file is set aside with its reason, and never holds up the mail behind it.
"""

import os
import re
import threading
import time
from collections import defaultdict
from dataclasses import replace
from functools import partial

from forge_tui.agent_requests import verbs
from forge_tui.agent_requests.context import RequestContext
from forge_tui.agent_requests.handoff import read_draft
from forge_tui.agent_requests.rate_limits import PER_SECOND, RateLimit
from forge_tui.engine import assignments
from forge_tui.engine.effects import Effects
from forge_tui.engine.jobs import Jobs
from forge_tui.engine.settings import Settings
from forge_tui.engine.swarmforge import back_copies
from forge_tui.engine.workspace import Workspace, has_worktree, mailbox_of
from forge_tui.helper.channel import PATIENCE
from forge_tui.mail import request as requests
from forge_tui.mail.folder import Unreadable
from forge_tui.mail.mailbox import SIZE_LIMIT
from forge_tui.mail.request import MAIL_FILE
from forge_tui.pipeline.alert import Alert
from forge_tui.pipeline.alert_kinds import FAILED_MAIL
from forge_tui.pipeline.mail import Box, Mail
from forge_tui.pipeline.seat import Seat
from forge_tui.pipeline.shared import is_shared
from forge_tui.seats.hooks import note_hook
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.text import clean, one_line

_SLOW = ("check", "stop")
_WRITING_TIME = 0.5
"""A file this young may still be being written, so it is not yet called malformed."""


class OutboxReader:
    def __init__(self, workspace: Workspace, jobs: Jobs, effects: Effects) -> None:
        self._workspace, self._store, self._jobs, self._effects = workspace, workspace.store, jobs, effects
        self._beats: dict[str, float] = {}
        self._reread_at: dict[str, float] = {}
        self._rate_limits: dict[str, RateLimit] = defaultdict(RateLimit)

    def scan(self, seat: Seat, settings: Settings) -> None:
        mailbox = mailbox_of(seat)
        names = mailbox.waiting() if has_worktree(seat) else []
        if not names:
            self._beats.pop(seat.name, None)
            if is_shared(seat) and back_copies.due(self._store, seat):
                # Under the name of its requests' job, so that a merge never races a take.
                self._jobs.start(_outbox_job(seat), lambda _: back_copies.merge_copies(self._workspace, seat))
            return
        now = time.monotonic()
        if now - self._beats.setdefault(seat.name, now) > 0.9:
            self._beats[seat.name] = now
            mailbox.beat()
        running = self._jobs.names()
        if any(_slow_job(seat, name) not in running and self._reread_at.get(name, 0) < now for name in names):
            self._jobs.start(_outbox_job(seat), partial(self._serve_all, seat.name, settings))

    def _serve_all(self, role: str, settings: Settings, cancel: threading.Event) -> None:
        seat = self._workspace.seat(role)
        for name in mailbox_of(seat).waiting():
            if cancel.is_set() or _slow_job(seat, name) in self._jobs.names():
                continue
            if self._rate_limits[role].spend():
                self._serve(self._workspace.seat(role), settings, name, cancel)
            elif request := requests.identity(name):
                text = f"RATE_LIMITED: a role may make {PER_SECOND} requests a second. Wait, then call again."
                mailbox_of(seat).reply(request, 1, "", text)
                mailbox_of(seat).outbox.remove(name)
            else:
                # Nobody waits for a mail file's reply, so it waits its turn instead of being refused.
                cancel.wait(1 / PER_SECOND)

    def _serve(self, seat: Seat, settings: Settings, name: str, cancel: threading.Event) -> None:
        mailbox, young = mailbox_of(seat), False
        self._reread_at.pop(name, None)
        try:
            content, written = mailbox.outbox.read(name, SIZE_LIMIT)
            young = 0 <= time.time() - written < _WRITING_TIME
            request = requests.parse(name, content)
            call = RequestContext(self._workspace, settings, seat, request, cancel)
            if young and request.verb == MAIL_FILE and (content[-1:] != b"\n" or read_draft(call).problems):
                raise Unreadable("it is unfinished")
            if request.verb != "hook" and request.verb not in verbs.VERBS:
                raise Unreadable(f'it asks for "{one_line(request.verb, 40)}", which agents cannot do')
        except FileNotFoundError:
            return
        except (Unreadable, PermissionError) as problem:
            if young:
                self._reread_at[name] = time.monotonic() + _WRITING_TIME
            else:
                self._set_aside(seat, name, str(problem))
            return
        answer = partial(self._answer, call, name, time.time() - written > PATIENCE)
        if request.verb in _SLOW:
            self._jobs.start(_slow_job(seat, name), answer)
        else:
            answer(cancel)

    def _answer(self, call: RequestContext, name: str, late: bool, cancel: threading.Event) -> None:
        seat, request, mailbox = call.seat, call.request, mailbox_of(call.seat)
        if request.verb == "hook":
            note_hook(self._store, call.settings, seat, request)
            mailbox.outbox.remove(name)
            return
        kept = self._store.replies.to_request(seat.name, request.id)
        reply = kept or verbs.decide(replace(call, cancel=cancel))
        if (
            late
            and request.verb in ("next", "handoff", "return")
            and (held := self._store.assignment(seat.name))
        ):
            # Its helper gave up waiting, so the role has not seen this reply.
            assignments.nudge(self._store, held)
        self._effects.drain()
        if request.verb != MAIL_FILE:
            mailbox.reply(request.id, reply.code, reply.out, reply.err)
        elif reply.code:
            self._set_aside(seat, name, reply.err or reply.out, reply.for_operator)
        mailbox.outbox.remove(name)

    def _set_aside(self, seat: Seat, name: str, reason: str, for_operator: str = "") -> None:
        mailbox, shown = mailbox_of(seat), one_line(clean(os.fsencode(name)), 120)
        kept = re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)[:150]
        if kept in mailbox.failed.names():
            kept = f"{time.time_ns()}_{kept}"
        with self._store.transaction():
            failed = Mail(seat.name, seat.name, "", box=Box.FAILED, reason=clean(reason), file=kept)
            mail = assignments.send(self._workspace, replace(failed, message=for_operator))
            text = f"{shown} from {seat.name} could not be sent: {one_line(for_operator or reason, 200)}"
            self._store.audit.record(
                AuditKind.MAIL_FAILED, seat.name, text, role=seat.name, mail=str(mail.id)
            )
            self._store.alert(
                Alert(FAILED_MAIL, str(mail.id), text, role=seat.name, detail=for_operator or reason)
            )
        mailbox.failed.write(f"{kept}.error", mail.reason + "\n")
        mailbox.set_aside(name, kept)


def _outbox_job(seat: Seat) -> str:
    """Name the job that serves this seat. Only one job of a name runs, so its requests keep their order."""
    return f"outbox of {seat.name}"


def _slow_job(seat: Seat, name: str) -> str:
    return f"request {name} of {seat.name}"
