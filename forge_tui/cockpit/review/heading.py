"""Formats the heading, the flags and the outcome at the top of a gate's screen."""

from textual.content import Content

from forge_tui.cockpit import glyphs
from forge_tui.cockpit.glyphs import IDLE, line
from forge_tui.cockpit.review.gate_model import GateModel
from forge_tui.cockpit.viewers.diff import size
from forge_tui.cockpit.viewers.entries import verdicts
from forge_tui.pipeline.comments import tally
from forge_tui.pipeline.gate import Gate, GateState
from forge_tui.text import count, one_line

_FLAGS_SHOWN = 3


def heading(case: GateModel, project: str = "", since_key: str = "") -> Content:
    gate, found = case.gate, case.review
    kind = f"question from {gate.role}" if gate.traits.is_question and found.task else gate.kind
    name = f"{project} · {case.name}" if project else case.name
    title = Content.assemble(glyphs.GATE(kind), "  ", line(name)).stylize("bold")
    rows = [Content.assemble(title, "  ", line(found.cost_label, IDLE))]
    if found.plan and found.task:
        rows.append(line(f"Approving starts {count(len(found.plan), 'task')} → {found.task.target}", IDLE))
    elif gate.commit:
        if not gate.holds_secret:
            target = f" → {found.task.target}" if found.task else ""
            rows.append(line(f"{count(len(found.diff), 'file')} {size(found.diff)}{target}", IDLE))
        if found.checks or case.takes_comments:
            rows.append(verdicts(found.checks) or line("No check ran on this commit.", IDLE))
    if found.followed:
        key = f" · {since_key} shows each" if since_key else ""
        rows.append(line(f"↻ {tally(found.followed)}{key}", glyphs.WORKING))
    if comments := case.drafts.current.every_comment:
        words = f"✎ {count(len(comments), 'unsent comment')}: {', '.join(it.place for it in comments)}"
        rows.append(line(words, glyphs.NEEDS_YOU))
    return Content("\n").join(rows)


def flags(gate: Gate) -> Content:
    """Lists the first few flags. Findings have a tab of their own."""
    every = gate.other_flags
    shown = every if len(every) <= _FLAGS_SHOWN else every[: _FLAGS_SHOWN - 1]
    more = [f"and {len(every) - len(shown)} more flags"] if shown != every else []
    return Content("\n").join(line(f"⚑ {flag}") for flag in (*shown, *more))


def outcome(gate: Gate) -> str:
    """Says why a gate can no longer be answered."""
    said = f" ({one_line(gate.comment, 80)})" if gate.comment else ""
    void = "it was withdrawn, because its task was cancelled or has moved on"
    how = void if gate.state is GateState.VOID else f"it was {gate.state} elsewhere{said}"
    return f"This gate is no longer pending: {how}."
