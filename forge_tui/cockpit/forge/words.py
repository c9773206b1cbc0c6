"""Formats the top line, the rows and the board of the screen that shows every project."""

import time
from pathlib import Path

from textual.content import Content

from forge_tui.clock import span
from forge_tui.cockpit import glyphs
from forge_tui.cockpit.glyphs import DONE, FAILED, IDLE, NEEDS_YOU, WORKING, Glyph, line, plain
from forge_tui.cockpit.home.cells import fit, joined, spread
from forge_tui.commands.overview import NO_CHANGE
from forge_tui.commands.projects_overview import Need, ProjectsOverview
from forge_tui.config.forge import Project
from forge_tui.pipeline.gate import Gate
from forge_tui.pipeline.task import Phase
from forge_tui.projects.board import ProjectBoard
from forge_tui.projects.status import ProjectState, ProjectStatus
from forge_tui.text import count

STATE = {
    ProjectState.OPEN: Glyph("●", WORKING),
    ProjectState.PAUSED: Glyph("◔", NEEDS_YOU),
    ProjectState.CLOSED: Glyph("■", IDLE),
    ProjectState.NO_CONFIG: Glyph("?", NEEDS_YOU),
    ProjectState.UNTRUSTED: Glyph("?", NEEDS_YOU),
    ProjectState.BAD_CONFIG: Glyph("!", FAILED),
    ProjectState.LOCKED: Glyph("!", FAILED),
    ProjectState.MISSING: Glyph("✗", FAILED),
    ProjectState.CORRUPT: Glyph("✗", FAILED),
    ProjectState.UNREACHABLE: Glyph("✗", FAILED),
    ProjectState.OTHER_VERSION: Glyph("!", FAILED),
}
_BAR, _MOST_CARDS = 6, 1000
_STATE, _PROGRESS, _WORKING, _NEEDS = 13, 15, 8, 6


def top(forge: ProjectsOverview, width: int) -> Content:
    needs, cost = len(forge.needs), forge.cost
    working = f"{forge.working} working" + (f", cap {forge.cap}" if forge.cap else "")
    facts = line(f"{count(len(forge.listed), 'project')} · {working}", IDLE)
    calling = glyphs.GATE(f"{needs} need{'s' * (needs == 1)} you").stylize("bold") if needs else None
    left = joined(line("forge-tui", "bold $accent"), facts, calling, by="  ")
    return spread(left, line("" if cost.tokens is None else cost.label), width)


def project_rows(forge: ProjectsOverview, width: int) -> list[tuple[Project | None, Content]]:
    state = max([_STATE, *(len(status.state) + 3 for status in forge.glances)])
    room = max(8, width - (state + _PROGRESS + _WORKING + _NEEDS + 14))
    name = min(room, 2 + max(7, *(_name(project).cell_length for project in forge.listed)))
    widths = (name, state, _PROGRESS, _WORKING, _NEEDS)

    def row(*cells: Content | str) -> Content:
        fixed = [fit(fit(cell, size - 1), size) for cell, size in zip(cells, widths, strict=False)]
        return Content.assemble(*fixed, *cells[len(widths) :])

    head = row("project", "state", "tasks done", "working", "needs", "cost").stylize(IDLE)
    rows = [(it, row(_name(it), *_cells(forge.glance(it), forge.now))) for it in forge.listed]
    return [(None, head), *rows]


def _name(project: Project) -> Content:
    return Content.assemble(
        line(project.name, "bold"), line(f"@{project.host.name}", IDLE) if project.host else ""
    )


def _cells(status: ProjectStatus | None, now: float) -> list[Content]:
    if status is None:
        return [line("◌ reading…", IDLE)]
    state, board = STATE[status.state](status.state), status.board
    if board is None:
        return [state]
    needs, cost = len(board.gates) + len(board.alerts), board.cost
    money = f"{cost.tokens_label} {cost.dollars_label if cost.dollars is not None else 'tokens'}"
    working = line(str(len(board.working)), WORKING) if board.working else line("–", IDLE)
    return [
        state,
        _progress(board),
        line(f"{span(now - status.last_seen)} ago", FAILED) if status.last_seen else working,
        glyphs.GATE(str(needs)) if needs else line("–", IDLE),
        line(board.cost_label or "–", IDLE) if cost.tokens is None else line(money),
    ]


def _progress(board: ProjectBoard) -> Content:
    if not board.total:
        return line("no tasks", IDLE)
    full = max(0, min(_BAR, _BAR * board.done // board.total))
    return Content.assemble(("━" * full, DONE), ("╌" * (_BAR - full), IDLE), f" {board.done}/{board.total}")


def need_row(need: Need, forge: ProjectsOverview, width: int) -> Content:
    item, status = need.item, forge.glance(need.project)
    mark = glyphs.GATE if isinstance(item, Gate) else glyphs.ALERT
    name = min(20, max(line(each.project.name).cell_length for each in forge.needs))
    text = "" if isinstance(item, Gate) and not item.has_own_text else item.text[:300]
    left = joined(
        fit(need.project.name, name, "bold"),
        fit(mark(item.kind), 12),
        need.subject,
        line("link cut", FAILED) if status and status.state is ProjectState.UNREACHABLE else None,
        line(text, IDLE),
        by="  ",
    )
    return spread(left, line(span(forge.now - item.opened), IDLE), width)


def board(glance: ProjectStatus, width: int) -> Content:
    lines = [
        plain(
            glance.explanation(time.time()), STATE[glance.state].colour if glance.daemon is None else FAILED
        )
    ]
    cards = glance.board.cards[:_MOST_CARDS] if glance.board else ()
    name = min(28, max((line(card.task.name).cell_length for card in cards), default=0))
    stage = min(width, max((len(card.stage) for card in cards), default=0))
    for card in cards:
        cells = (
            fit(glyphs.of_task(card.task, card.state)(NO_CHANGE if card.task.no_change else card.state), 11),
            fit(card.task.name, name),
            fit(card.stage, stage),
        )
        why = "waits for you" if card.task.phase is Phase.GATED else card.why
        lines.append(fit(joined(*cells, line(why, IDLE), by="  "), width))
    if not (cards or glance.problem):
        lines.append(line("No tasks yet. Enter the project to add one, or ask the lieutenant.", IDLE))
    return joined(*lines, by="\n")


def whereabouts(project: Project) -> str:
    return project.address if project.host else place(project.path)


def place(path: Path) -> str:
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)
