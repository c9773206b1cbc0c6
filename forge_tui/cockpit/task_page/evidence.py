"""Builds the evidence tab and the cost tab of a task's page."""

import time
from collections.abc import Sequence
from functools import partial

from rich.cells import cell_len, set_cell_size

from forge_tui.cockpit import glyphs
from forge_tui.cockpit.glyphs import line
from forge_tui.cockpit.viewers.browser import BrowserEntry
from forge_tui.cockpit.viewers.entries import check_entry
from forge_tui.cockpit.viewers.sheet import Sheet, SheetLine, Tone, lines_of
from forge_tui.commands.checks import Measurement
from forge_tui.commands.cost import Figures, Spending, short_count
from forge_tui.engine.check_reports import criteria_lines
from forge_tui.engine.evidence import Evidence
from forge_tui.engine.flag_reports import describe
from forge_tui.pipeline.gate import Gate
from forge_tui.pipeline.result import Status
from forge_tui.text import one_line


def entries(evidence: Evidence) -> list[BrowserEntry]:
    """A summary, then each measurement that was not skipped, newest first."""
    checks = (
        check_entry(str(each.id), each.result, f"at {each.stage}, on commit {each.commit[:10]}", each.stage)
        for each in reversed(evidence.measurements)
        if each.result.status is not Status.SKIPPED
    )
    return [BrowserEntry("summary", line("All the evidence"), partial(_summary, evidence)), *checks]


def cost_entry(spending: Spending) -> BrowserEntry:
    return BrowserEntry("cost", line("Cost by role"), partial(_cost, spending))


def _summary(evidence: Evidence) -> Sheet:
    head = ("Check", "Status", "Figure", "Limit", "Commit", "Stage")
    ran = [each for each in evidence.measurements if each.result.status is not Status.SKIPPED]
    skipped = {
        it.result.name: it.result.summary
        for it in evidence.measurements
        if it.result.status is Status.SKIPPED
    }
    rows = [_measured(each) for each in ran]
    lines = _table([head, *rows]) if rows else [SheetLine("No check has run on this task.", Tone.QUIET)]
    sections = {
        "Flagged": [f"⚑ {flag}" for flag in evidence.flags],
        "Criteria": criteria_lines(evidence.criteria),
        "Open findings": describe(evidence.open_findings, reasons=True).splitlines(),
        "Accepted findings": describe(evidence.accepted, reasons=True).splitlines(),
        "Skipped": [f"{name}: {reason}" for name, reason in skipped.items()],
        "Overrides": [f"{o.check} at commit {(o.commit or '')[:10]}: {o.reason}" for o in evidence.overrides],
        "Decisions": [_decision(gate) for gate in evidence.decisions],
    }
    for title, items in sections.items():
        if items:
            lines += [SheetLine(""), SheetLine(title, Tone.TITLE), *lines_of("\n".join(items))]
    return Sheet(tuple(lines))


def _measured(each: Measurement) -> tuple[str, ...]:
    result = each.result
    figure, limit = ("" if number is None else f"{number:g}" for number in (result.figure, result.limit))
    name = f"{glyphs.of_result(result).glyph} {result.name}"
    return name, result.status, figure, limit, each.commit[:10], each.stage


def _decision(gate: Gate) -> str:
    when = time.strftime("%d %b %H:%M", time.localtime(gate.closed or 0))
    said = [gate.comment, *(f"{name}: {one_line(answer, 200)}" for name, answer in gate.answers.items())]
    details = "".join(f"\n    {text}" for part in said for text in part.splitlines())
    commit = f" at commit {gate.commit[:10]}" if gate.commit else ""
    return f"{gate.kind} {gate.state}{commit}, {when}{details}"


def _cost(spending: Spending) -> Sheet:
    if not spending.by_role:
        return Sheet((SheetLine("No role has taken this task yet.", Tone.QUIET),))
    head = ("Role", "Time", "Input", "Cached", "Output", "Tokens", "Cost")
    rows = [_spent(role, figures) for role, figures in spending.by_role.items()]
    notes = {
        "unknown: the agent left no record of its tokens, or its model has no price.": "unknown",
        "+: part of the work is not counted, so the true figure is higher.": "+",
    }
    table = _table([head, *rows, _spent("total", spending.total)])
    shown = [
        SheetLine(note, Tone.QUIET) for note, sign in notes.items() if any(sign in row.text for row in table)
    ]
    return Sheet((*table, SheetLine(""), *shown))


def _spent(name: str, spent: Figures) -> tuple[str, ...]:
    cached = None if spent.tokens is None else (spent.cache_read or 0) + (spent.cache_write or 0)
    counts = map(short_count, (spent.input, cached, spent.output))
    return name, spent.time_label, *counts, spent.tokens_label, spent.dollars_label


def _table(rows: Sequence[Sequence[str]]) -> list[SheetLine]:
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    texts = ["  ".join(map(set_cell_size, row, widths)).rstrip() for row in cells]
    return [SheetLine(texts[0], Tone.TITLE), *map(SheetLine, texts[1:])]
