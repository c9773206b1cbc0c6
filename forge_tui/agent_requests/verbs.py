"""Passes each request to the function for its verb, and words the refusals."""

from collections.abc import Callable

from forge_tui.agent_requests import check, handoff, lieutenant, memory, next, note_done_ask, swarmforge_board
from forge_tui.agent_requests.context import Refused, RequestContext
from forge_tui.agent_requests.swarmforge_returns import hand_off_or_return
from forge_tui.errors import ForgeError
from forge_tui.mail.request import MAIL_FILE
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.store.rows import Reply
from forge_tui.text import clean

VERBS: dict[str, Callable[[RequestContext], Reply]] = {
    "next": next.take,
    "handoff": hand_off_or_return,
    MAIL_FILE: hand_off_or_return,
    "return": handoff.send_back,
    "done": note_done_ask.finish,
    "ask": note_done_ask.ask,
    "memory": memory.answer_memory,
    "check": check.check,
    "stop": check.on_stop,
    "board": swarmforge_board.board,
    "dashboard": swarmforge_board.dashboard,
    **lieutenant.VERBS,
}


def decide(call: RequestContext) -> Reply:
    try:
        return VERBS[call.request.verb](call)
    except Refused as refusal:
        return _refuse(call, refusal)
    except ForgeError as error:
        return _refuse(call, Refused(f"{error} Try again; if it stays, ask the operator.", code=1))


def _refuse(call: RequestContext, refusal: Refused) -> Reply:
    verb = "handoff" if call.request.verb == MAIL_FILE else call.request.verb
    title = f"HANDOFF INVALID: {call.request.text('path') or 'HEAD'}" if verb == "handoff" else "REFUSED"
    text = "\n".join([title, "", "Errors:", *(f"- {problem}" for problem in refusal.problems)])
    reply = Reply(err=clean(text), code=refusal.code, for_operator=clean(str(refusal)))
    with call.store.transaction():
        held = call.store.assignment(call.role)
        if held and verb == "handoff":
            call.store.assignments.change(held.id, audit=None)
        task = call.store.tasks.get(held.task) if held and held.task else None
        call.store.audit.record(AuditKind.REFUSED, call.role, f"{verb}: {refusal}", task, role=call.role)
        # A mail file has no id of its own, so one that was refused may be sent again once it is right.
        return reply if call.request.verb == MAIL_FILE else call.keep(reply)
