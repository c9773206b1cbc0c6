"""Builds the previews of a task, of one of its checks, and of an alert."""

from collections.abc import Sequence
from functools import partial

from textual.content import Content

from forge_tui.clock import span
from forge_tui.cockpit import glyphs
from forge_tui.cockpit.glyphs import FAILED, IDLE, line
from forge_tui.cockpit.home.card import table
from forge_tui.cockpit.home.cells import joined
from forge_tui.cockpit.home.check_log import evidence
from forge_tui.cockpit.home.needs import headline
from forge_tui.cockpit.home.preview.page import Body, Page, diff_section, section, shortened
from forge_tui.cockpit.viewers.entries import verdicts
from forge_tui.cockpit.viewers.sheet import Sheet, SheetLine, Tone, lines_of
from forge_tui.commands.check_history import holds_secret, last_failure
from forge_tui.commands.checks import Measurement
from forge_tui.commands.closing_card import closing_card
from forge_tui.commands.line_marks import task_marks
from forge_tui.commands.overview import TaskView, objection
from forge_tui.commands.task_details import task_diff
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline.alert import Alert
from forge_tui.pipeline.pack import StageKind
from forge_tui.pipeline.result import Status
from forge_tui.pipeline.task import Phase

_EVIDENCE, _REQUEST, _LOG = 24, 8, 10
"""How many lines of a failure, of the task's text and of a log come before the diff."""


def task_page(workspace: Workspace, view: TaskView, now: float, alert: Alert | None = None) -> Page:
    task = view.task
    state = glyphs.of_task(task, view.state)(view.label)
    age = line(span(now - task.created), IDLE) if task.live else None
    title = joined(task.name, state, line(view.pack.name, IDLE), age, by=" · ")
    head = ((glyphs.ALERT(alert.text[:300]),) if alert else ()) + (_standing(view) if task.live else ())
    parts = [(child.commit, child.phase) for child in view.children]
    stamp = (task.base, task.commit, task.text, parts, view.failure, view.checks) if task.live else task
    load = partial(_body, workspace, view, alert)
    return Page(("task", task.id, alert and alert.id), title, view, head, (stamp, alert), load)


def check_page(view: TaskView, found: Measurement) -> Page:
    result = found.result
    title = joined(view.task.name, result.name, glyphs.verdict(result), by=" · ")
    return Page(("check", found.id), title, None, (), None, lambda: _only(evidence(result, 60).lines))


def alert_page(alert: Alert) -> Page:
    text = f"{alert.text}\n\n{alert.detail}".strip()
    return Page(("alert", alert.id), headline(alert), None, (), alert, lambda: _only(lines_of(text)))


def _standing(view: TaskView) -> tuple[Content, ...]:
    """Says what a live task waits for, and how its checks stand."""
    others = [it for it in view.checks if it.status is not Status.SKIPPED and it != view.failure]
    rows = (
        joined(line("Now", IDLE), _waits_for(view), by="  "),
        line(f"✗ {view.failure_words}", f"bold {FAILED}") if view.failure else None,
        verdicts(others),
    )
    return tuple(row for row in rows if row)


def _waits_for(view: TaskView) -> str:
    if view.why:
        return view.why
    stage, phase = view.pack.stages[view.task.stage], view.task.phase
    if phase is Phase.CHECKING:
        return f"the work of {stage.name} is being checked"
    if stage.kind is not StageKind.ROLE:
        return f"{stage.name} is under way"
    doing = "mending it" if view.failure else "working on it"
    return f"{stage.name} is {doing}" if phase is Phase.WORKING else f"waits for {stage.name} to take it"


def _body(workspace: Workspace, view: TaskView, alert: Alert | None) -> Body:
    task, failure = view.task, last_failure(workspace, view.task.id)
    lines = section("The alert", lines_of(alert.detail)) if alert and alert.detail else []
    facts: list[Content] = []
    if not task.live:
        card = closing_card(workspace, task.id)
        facts = table({"Outcome": card.outcome, **card.rows})
    standing = view.failure or (failure.result if failure and task.phase is Phase.FAILED else None)
    if standing:
        shown = evidence(standing, _LOG, summary=not task.live).lines
        lines += [*shortened(shown, _EVIDENCE), SheetLine("")] if shown else []
    elif failure:
        facts.append(line(f"Earlier, {objection(failure.result)}", IDLE))
    if holds_secret(workspace, task.id):
        lines.append(SheetLine("The diff is not shown, because it holds a secret.", Tone.QUIET))
    elif files := task_diff(workspace, task):
        # A failure has shown its mutants already.
        marks = () if standing else task_marks(workspace, task)
        lines += diff_section("Diff so far" if task.live else "Diff", files, marks)
    elif task.live:
        lines += section("The request", shortened(lines_of(task.text[:4000]), _REQUEST))
        lines.append(SheetLine("No diff yet: nothing has been handed over.", Tone.QUIET))
    return Body(Sheet(tuple(shortened(lines))), tuple(facts))


def _only(lines: Sequence[SheetLine]) -> Body:
    return Body(Sheet(tuple(shortened(lines))))
