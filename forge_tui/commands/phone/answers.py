"""Judges each message from the phone, answers its gate, and tells the phone whether it counted."""

import time
from collections.abc import Callable
from dataclasses import replace

from forge_tui import notify
from forge_tui.commands import gates
from forge_tui.commands.phone.gate_notice import subject, where_to_answer
from forge_tui.commands.phone.safety import obstacle
from forge_tui.engine.settings import Settings
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.masking import MASK
from forge_tui.notify import outbox
from forge_tui.notify.phone import codes
from forge_tui.notify.phone.settings import Phone
from forge_tui.notify.phone.subscription import Message
from forge_tui.notify.targets import PHONE_KEY
from forge_tui.pipeline.alert import Alert
from forge_tui.pipeline.gate import Gate, GateState
from forge_tui.pipeline.phone import Choice, Grant, Inbox, Refusal
from forge_tui.store.audit import DAEMON
from forge_tui.store.audit_kinds import AuditKind

MOST_REFUSALS, _PERIOD = 10, 3600
"""For each reason, so that a flood of wrong codes does not hide an expired one."""
_VIA = "phone"
_DEAF = "phone-answers"
_NO_COMMENT = (
    "Rejected from the phone, with no comment. Review your work, and ask if you see nothing to change."
)


class _Refused(Exception):
    def __init__(self, reason: Refusal, why: str, gate: Gate | None = None) -> None:
        self.reason, self.why, self.gate = reason, why, gate


def _verdict(gate: Gate, grant: Grant) -> GateState:
    """What the code does to its gate. Words answer a question, and reject anything else."""
    approves = grant.choice is Choice.APPROVE or (grant.choice is Choice.TEXT and gate.traits.is_question)
    return GateState.APPROVED if approves else GateState.REJECTED


class Answers:
    """Listens to one subscription. `settings` gives the config that is in force."""

    def __init__(self, workspace: Workspace, phone: Phone, settings: Callable[[], Settings]) -> None:
        self._workspace, self._store, self._phone, self._settings = (
            workspace,
            workspace.store,
            phone,
            settings,
        )

    def since(self) -> int:
        return self._inbox().since

    def catch_up_to(self, time: int) -> None:
        with self._store.transaction():
            inbox = self._inbox()
            later = {identity: sent for identity, sent in inbox.handled.items() if sent >= time}
            if later != inbox.handled:  # Otherwise an idle daemon would write at each sign of life.
                self._store.values.phone_inbox.set(replace(inbox, since=time, handled=later))

    def report(self, problem: str | None) -> None:
        if problem is None:
            if self._store.alerts.open_about(notify.ALERT, _DEAF):
                outbox.retry_at_once(self._store, PHONE_KEY)  # Their pauses may have grown to an hour.
                self._store.resolve(notify.ALERT, _DEAF)
            return
        advice = "It keeps trying. Check the ntfy server, and [notify.phone] in your config."
        text = f"Answers from the phone cannot be heard: {problem}"
        self._store.alert(Alert(notify.ALERT, _DEAF, text, detail=advice))

    def receive(self, message: Message) -> None:
        reply = codes.parse(message.text)
        if message.id in self._inbox().handled or not self._is_for_us(message, reply):
            return
        try:
            if reply is None:
                raise _Refused(Refusal.WRONG, "the message does not start with a code from a notice")
            gate, grant = self._accept(reply, message)
            if gate.state is GateState.PENDING:
                codes.use_up(self._store, reply, by=message.id)
                gate = self._carry_out(reply, gate, grant)
        except _Refused as refused:
            self._refuse(message, refused)
            return
        outcome = "answered" if gate.traits.is_question else gate.state
        title = f"{subject(self._workspace, gate)} is {outcome}"
        with self._store.transaction():
            self._acknowledge(message, notify.NoticeKind.FINISHED, title, "Your answer counted.")

    def _is_for_us(self, message: Message, reply: codes.Reply | None) -> bool:
        """A message with no code is taken for a slip of the operator's only while a gate awaits one."""
        if reply:
            return reply.project == self._store.values.phone_tag.get()
        waiting = (gate for gate in self._store.pending_gates() if int(gate.opened) <= message.time)
        return not message.titled and any(codes.grants(self._store, gate.id) for gate in waiting)

    def _accept(self, reply: codes.Reply, message: Message) -> tuple[Gate, Grant]:
        grant, gate = codes.grant_for(self._store, reply), self._store.gates.lookup(reply.gate)
        if grant is None or gate is None:
            raise _Refused(Refusal.WRONG, "the code is wrong")
        resumed = grant.used_by == message.id
        if resumed and gate.state is _verdict(gate, grant):
            return gate, grant
        if grant.used and not resumed:
            raise _Refused(Refusal.REPLAYED, "the code has been used already", gate)
        if gate.state is not GateState.PENDING:
            raise _Refused(Refusal.STALE, f"the gate is {gate.state} already", gate)
        if grant.shown != codes.shown(gate):
            raise _Refused(Refusal.STALE, "the gate has changed since that notice", gate)
        # The time of the press counts, so an answer outlasts a daemon that was away.
        if message.time >= grant.expires:
            raise _Refused(Refusal.EXPIRED, "the code has expired", gate)
        if reason := obstacle(self._workspace, self._settings(), self._phone, gate):
            codes.use_up(self._store, reply)  # A role may have sent it, so it must not count later either.
            raise _Refused(Refusal.FORBIDDEN, reason, gate)
        if grant.choice is Choice.TEXT and not reply.text:
            raise _Refused(Refusal.UNUSABLE, "no text follows the code. Send it again with your text", gate)
        return gate, grant

    def _carry_out(self, reply: codes.Reply, gate: Gate, grant: Grant) -> Gate:
        text, is_question = reply.text, gate.traits.is_question
        for secret in self._phone.secrets:
            text = text.replace(secret, MASK)
        try:
            if _verdict(gate, grant) is GateState.APPROVED:
                answers = {"answer": text} if grant.choice is Choice.TEXT else None
                return gates.approve(self._workspace, gate.id, answers, via=_VIA)
            comment = text or ("No." if is_question else _NO_COMMENT)
            return gates.reject(self._workspace, gate.id, comment, via=_VIA)
        except (ForgeError, OSError) as error:
            codes.use_up(self._store, reply)
            raise _Refused(Refusal.UNUSABLE, str(error).rstrip("."), gate) from error

    def _refuse(self, message: Message, refused: _Refused) -> None:
        """Log a refusal and tell the phone, unless there were too many. Nothing of the message is kept."""
        store, gate, now = self._store, refused.gate, time.time()
        recent = [at for at in self._inbox().refused.get(refused.reason, ()) if abs(now - at) < _PERIOD]
        if len(recent) >= MOST_REFUSALS:
            return
        text = f"{subject(self._workspace, gate)}: {refused.why}." if gate else f"{refused.why}."
        if len(recent) == MOST_REFUSALS - 1:
            text += f" Over {MOST_REFUSALS} such refusals in an hour are not reported."
        with store.transaction():
            inbox = self._inbox()
            store.values.phone_inbox.set(
                replace(inbox, refused={**inbox.refused, refused.reason: (*recent, now)})
            )
            store.audit.record(
                AuditKind.PHONE_REFUSED,
                DAEMON,
                text,
                store.tasks.lookup(gate.task) if gate else None,
                commit=gate.commit if gate else None,
                gate=str(gate.id) if gate else None,
                reason=refused.reason,
            )
            advice = f"\n{where_to_answer(gate)}" if gate and gate.state is GateState.PENDING else ""
            self._acknowledge(message, notify.NoticeKind.FAILED, "an answer did not count", text + advice)

    def _acknowledge(self, message: Message, kind: notify.NoticeKind, title: str, body: str) -> None:
        """Mark the message as dealt with, and queue the word back to the phone. Call it in a transaction."""
        inbox, only_phone = self._inbox(), notify.Targets(bell=False, phone=self._phone)
        self._store.values.phone_inbox.set(
            replace(inbox, handled={**inbox.handled, message.id: message.time})
        )
        title = f"{self._workspace.root.name}: {title}"
        notify.enqueue(self._store, only_phone, kind, title, body, None, f"phone {message.id}")

    def _inbox(self) -> Inbox:
        return self._store.values.phone_inbox.get() or Inbox()
