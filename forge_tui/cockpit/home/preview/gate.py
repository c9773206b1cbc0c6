"""Builds the preview of a gate. It only shows what is asked: the gate's own screen takes the answer."""

from functools import partial

from textual.content import Content

from forge_tui.cockpit.glyphs import NEEDS_YOU, line
from forge_tui.cockpit.home.needs import headline, question
from forge_tui.cockpit.home.preview.page import Body, Page, diff_section, section, shortened
from forge_tui.cockpit.review.findings import findings_sheet
from forge_tui.cockpit.viewers.entries import verdicts
from forge_tui.cockpit.viewers.sheet import Sheet, SheetLine, Tone, lines_of
from forge_tui.commands.overview import GateView, TaskView
from forge_tui.commands.review import review
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline import plan_text
from forge_tui.pipeline.gate import Gate
from forge_tui.pipeline.result import Status

_FLAGS = 3


def gate_page(workspace: Workspace, pending: GateView, view: TaskView | None) -> Page:
    gate = pending.gate
    asked = () if _shows_text(gate) else (line(question(gate), f"bold {NEEDS_YOU}"),)
    head = (*asked, *(line(f"⚑ {it}") for it in gate.other_flags[:_FLAGS]))
    return Page(("gate", gate.id), headline(pending), view, head, gate, partial(_body, workspace, gate))


def _shows_text(gate: Gate) -> bool:
    return gate.has_own_text and not gate.only_findings


def _body(workspace: Workspace, gate: Gate) -> Body:
    found = review(workspace, gate.id)
    first, _, rest = gate.text.strip().partition("\n")
    text = [*lines_of(first, Tone.TITLE), *(lines_of(rest) if rest else ()), SheetLine("")]
    lines = text if _shows_text(gate) else []
    if gate.findings:
        lines += [*findings_sheet(gate.findings).lines, SheetLine("")]
    if found.plan:
        lines += section("The plan", lines_of(plan_text.graph(found.plan)))
    lines += section("You will be asked", [SheetLine(line(field.label).plain) for field in gate.fields])
    for document in sorted(found.documents, key=lambda it: it.path.endswith(".feature")):
        lines += section(line(document.path).plain, lines_of(document.text))
    shown = {document.path for document in found.documents}
    lines += diff_section("Diff", [file for file in found.diff if file.path not in shown])
    if found.task and not lines:
        lines = section("The request", lines_of(found.task.text))
    checks: Content = verdicts([result for result in found.checks if result.status is not Status.SKIPPED])
    return Body(Sheet(tuple(shortened(lines))), (checks,) if checks else ())
