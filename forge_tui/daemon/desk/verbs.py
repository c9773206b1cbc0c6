"""What agents may ask for, and how a refusal is worded."""

from collections.abc import Callable

from forge_tui.daemon.desk import board, feedback, handoff, lieutenant, notes, recall, take
from forge_tui.daemon.desk.call import Call, Refused
from forge_tui.errors import ForgeError
from forge_tui.mail.request import MAIL_FILE
from forge_tui.store.rows import Reply
from forge_tui.text import clean

VERBS: dict[str, Callable[[Call], Reply]] = {
    "next": take.take,
    "handoff": handoff.hand_off,
    MAIL_FILE: handoff.hand_off,
    "return": handoff.send_back,
    "done": notes.finish,
    "ask": notes.ask,
    "memory": recall.consult,
    "check": feedback.check,
    "stop": feedback.on_stop,
    "board": board.board,
    "dashboard": board.dashboard,
    **lieutenant.VERBS,
}


def decide(call: Call) -> Reply:
    try:
        return VERBS[call.request.verb](call)
    except Refused as refusal:
        return _refuse(call, refusal)
    except ForgeError as error:
        return _refuse(call, Refused(f"{error} Try again; if it stays, ask the operator.", code=1))


def _refuse(call: Call, refusal: Refused) -> Reply:
    verb = "handoff" if call.request.verb == MAIL_FILE else call.request.verb
    title = f"HANDOFF INVALID: {call.request.text('path') or 'HEAD'}" if verb == "handoff" else "REFUSED"
    text = "\n".join([title, "", "Errors:", *(f"- {problem}" for problem in refusal.problems)])
    reply = Reply(err=clean(text), code=refusal.code)
    with call.store.transaction():
        held = call.store.assignment(call.role)
        if held and verb == "handoff":
            call.store.assignments.change(held.id, audit=None)
        task = call.store.tasks.get(held.task) if held and held.task else None
        call.store.audit.record("refused", call.role, f"{verb}: {refusal}", task, role=call.role)
        # A mail file has no id of its own, so one that was refused may be sent again once it is right.
        return reply if call.request.verb == MAIL_FILE else call.keep(reply)
