"""Writes a gate's notice for the phone, and publishes it with its buttons.

The codes are made for each attempt to send, and exist only in the published message.
"""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace

from forge_tui.clock import span
from forge_tui.commands import gates
from forge_tui.commands.phone.safety import obstacle
from forge_tui.commands.review import Review, review
from forge_tui.engine import flag_reports
from forge_tui.engine.settings import Settings
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.masking import mask
from forge_tui.notify import Notice, Receipt
from forge_tui.notify.phone import codes
from forge_tui.notify.phone.publishing import MOST_BYTES, Action, copy_button, post_button, publish, shortened
from forge_tui.notify.phone.settings import Phone
from forge_tui.pipeline.gate import Gate, GateState
from forge_tui.pipeline.handoff import listed
from forge_tui.pipeline.phone import Choice
from forge_tui.text import clean, count, one_line

_FACT_BYTES, _TASK_BYTES = 300, 400


def send(workspace: Workspace, settings: Settings, phone: Phone, notice: Notice, deadline: float) -> Receipt:
    gate = gates.find(workspace, notice.gate or 0)
    notice = replace(
        notice, title=f"{one_line(workspace.root.name, 60)}: {subject(workspace, gate)} needs you"
    )
    if gate.state is not GateState.PENDING:
        return publish(phone, replace(notice, body=f"Nothing is left to do: it is {gate.state}."), deadline)
    try:
        it = review(workspace, gate.id)
    except ForgeError:
        body = f"Its change cannot be read. {where_to_answer(gate)}"
        return publish(phone, replace(notice, body=body), deadline)
    if reason := obstacle(workspace, settings, phone, gate):
        body = describe(it, f"It has no buttons, because {reason}. {where_to_answer(gate)}")
        return publish(phone, replace(notice, body=body), deadline)
    lifetime = phone.expires_hours * 3600
    issued = codes.issue(workspace.store, it.gate, time.time() + lifetime)
    purpose = "answer in words" if gate.traits.is_question else "reject it with a comment"
    how = f"To {purpose}, send this topic the code and then your text, within {span(lifetime)}:"
    body = describe(it, f"{how}\n{issued[Choice.TEXT]}")
    return publish(phone, replace(notice, body=body), deadline, _buttons(phone, gate, issued))


def subject(workspace: Workspace, gate: Gate) -> str:
    """Names a gate without its task's name, which an agent may have chosen."""
    task = f" for {workspace.store.tasks.get(gate.task).slug}" if gate.task else ""
    return f"{one_line(gate.kind, 40)} (gate {gate.id}){task}"


def where_to_answer(gate: Gate) -> str:
    return f"Answer it in the cockpit, or start with: forge-tui gate show {gate.id}"


def describe(it: Review, how_to_answer: str) -> str:
    """Our own facts, the excerpts, and how to answer. Only the excerpts are cut to make it fit."""
    facts = "\n".join(shortened(_inert(one_line(fact)), _FACT_BYTES) for fact in _facts(it))
    excerpts = [(heading, _quoted(text, most)) for heading, text, most in _excerpts(it) if text.strip()]
    blocks = [f"{heading}:\n{text}" for heading, text in excerpts]
    room = MOST_BYTES - len((facts + how_to_answer).encode()) - 2 * (len(blocks) + 1)
    # The short ones stay whole, and the long ones share what is left.
    for done, index in enumerate(sorted(range(len(blocks)), key=lambda n: len(blocks[n].encode()))):
        blocks[index] = shortened(blocks[index], room // (len(blocks) - done))
        room -= len(blocks[index].encode())
    return "\n\n".join((facts, *blocks, how_to_answer))


def _facts(it: Review) -> Iterator[str]:
    if it.diff:
        added, removed = sum(file.added for file in it.diff), sum(file.removed for file in it.diff)
        yield f"Change: {count(len(it.diff), 'file')}, +{added} -{removed}"
    by_status: dict[str, list[str]] = {}
    for result in sorted(it.checks, key=lambda result: result.status):
        by_status.setdefault(result.status, []).append(result.name)
    checks = "; ".join(f"{status}: {', '.join(names)}" for status, names in by_status.items())
    if it.gate.commit and not it.gate.traits.is_question:
        yield f"Checks {checks or 'have not run on this commit'}"
    if it.gate.findings:
        yield f"Approving accepts {count(len(it.gate.findings), 'finding')}."
    yield f"Cost: {it.cost_label}"


def _excerpts(it: Review) -> Iterator[tuple[str, str, int]]:
    """Each heading, with its text and the most bytes that it deserves."""
    gate = it.gate
    if it.task:
        yield "Task", f"{it.task.name}\n{it.task.text}", _TASK_BYTES
    yield f"{gate.role} asks" if gate.traits.is_question else "Asked", gate.text, MOST_BYTES
    if gate.traits.is_question:
        return
    yield (
        "Approving answers",
        "\n".join(f"{f.name}: {one_line(f.default, 80)}" for f in gate.fields),
        MOST_BYTES,
    )
    yield "Flags", "\n".join(gate.other_flags), MOST_BYTES
    yield "Findings", flag_reports.describe(gate.findings, reasons=True), MOST_BYTES
    yield "Documents", "\n\n".join(f"{each.path}\n{each.text.strip()}" for each in it.documents), MOST_BYTES
    yield "Files", listed([file.path for file in it.diff]) if it.diff else "", _FACT_BYTES


def _quoted(text: str, most_bytes: int) -> str:
    """Marks each line as a quotation, so that it cannot pass for one of ours."""
    lines = _inert(text[: 4 * MOST_BYTES]).strip().splitlines()
    return shortened("\n".join(f"│ {line}" for line in lines if line.strip()), most_bytes)


def _inert(text: str) -> str:
    """Masks secrets, and breaks addresses, which ntfy's apps would turn into links."""
    return mask(clean(text)).replace("://", "[:]//")


def _buttons(phone: Phone, gate: Gate, issued: Mapping[Choice, str]) -> list[Action]:
    yes, no = ("Yes, go ahead", "No") if gate.traits.is_question else ("Approve", "Reject")
    return [
        post_button(phone, yes, issued[Choice.APPROVE]),
        post_button(phone, no, issued[Choice.REJECT]),
        copy_button("Copy code", f"{issued[Choice.TEXT]} "),
    ]
