"""Builds the timeline tab: the request, then each stage with its artifacts under it."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from textual.content import Content

from forge_tui import artifacts
from forge_tui.artifacts import Artifact, ArtifactKind
from forge_tui.clock import span
from forge_tui.cockpit.glyphs import IDLE, line
from forge_tui.cockpit.home.pipeline import stage_mark
from forge_tui.cockpit.task_page.record import Record
from forge_tui.cockpit.task_page.timeline import Stay, moment, stays
from forge_tui.cockpit.viewers.browser import BrowserEntry
from forge_tui.cockpit.viewers.picture import picture
from forge_tui.cockpit.viewers.prose import document
from forge_tui.cockpit.viewers.sheet import Sheet, SheetLine, Tone, code, lines_of, split
from forge_tui.cockpit.viewers.viewer import Shown
from forge_tui.commands.check_history import fold_skipped
from forge_tui.commands.log import AuditKind, Event
from forge_tui.pipeline.output import Output, output_at
from forge_tui.text import count

_BAD = (
    *(AuditKind.CHECK_FAILED, AuditKind.CHECK_ERROR, AuditKind.GATE_REJECTED, AuditKind.TASK_FAILED),
    *(AuditKind.CONFLICT, AuditKind.RETURNED, AuditKind.REFUSED),
)
_GOOD = (AuditKind.GATE_APPROVED, AuditKind.MERGED, AuditKind.TASK_DONE)


def entries(record: Record, folder: Path) -> list[BrowserEntry]:
    found = [BrowserEntry("story", line("The whole story"), partial(_story, record))]
    every = stays(record.dossier, record.now)
    width, unplaced = max(len(stay.stage.name) for stay in every), list(record.artifacts)
    for index, stay in enumerate(every):
        label = Content.assemble(
            stage_mark(record.dossier.view, index)(), " ", stay.stage.name.ljust(width), _facts(stay)
        )
        label += Content.styled("  skipped" if index in record.task.skipped else "", IDLE)
        found.append(BrowserEntry(f"stage {index}", label, partial(_stay, stay)))
        if output := output_at(record.task.outputs, index):
            found.append(_output(stay.stage.output, output))
        # A role can have two turns in a pack; the audit log knows in which one a file was kept.
        ids = {event.data.get("artifact") for event in stay.events}
        last = all(later.stage.name != stay.stage.name for later in every[index + 1 :])
        own = [a for a in unplaced if a.stage == stay.stage.name and (last or str(a.id) in ids)]
        unplaced = [each for each in unplaced if each not in own]
        found += _artifacts(own, folder)
    return found


def _facts(stay: Stay) -> Content:
    if not (stay.events or stay.seconds):
        return Content()
    decisions = [word if n == 1 else f"{word} ×{n}" for word, n in Counter(stay.decisions).items()]
    words = [*([count(stay.attempts, "attempt")] if stay.attempts > 1 else []), *decisions]
    return Content.styled(f" {span(stay.seconds):>4}  {', '.join(words)}".rstrip(), IDLE)


def _output(file: str, output: Output) -> BrowserEntry:
    label = Content.assemble(("  ▤ ", "$secondary"), line(file))
    text = json.dumps(output.data, indent=2, ensure_ascii=False)
    return BrowserEntry(f"output {output.stage}", label, partial(code, "output.json", text))


def _artifacts(kept: Sequence[Artifact], folder: Path) -> list[BrowserEntry]:
    """Lists artifacts. A file that was reworked has one entry for each version, newest first."""
    found, seen = [], set()
    versions = {(each.path, each.sha256): each for each in kept}.values()
    for each in sorted(versions, key=lambda each: (each.path, -each.id)):
        earlier = "  an earlier version" if each.path in seen else ""
        label = Content.assemble(("  ▤ ", "$secondary"), line(each.path), (earlier, IDLE))
        found.append(BrowserEntry(f"artifact {each.id}", label, partial(_artifact, folder, each), each))
        seen.add(each.path)
    return found


def _artifact(folder: Path, artifact: Artifact) -> Shown:
    kind = artifacts.kind(artifact)
    if kind is ArtifactKind.IMAGE:
        return picture(artifacts.read(folder, artifact))
    if kind is ArtifactKind.OTHER:
        facts = f"{artifact.size:,} bytes, from commit {artifact.commit[:10]}\nSHA-256 {artifact.sha256}"
        return Sheet(
            (SheetLine("This file has no preview. Open it or save it."), *lines_of(facts, Tone.QUIET))
        )
    return document(artifact.path, artifacts.read_text(folder, artifact))


def _story(record: Record) -> Sheet:
    return Sheet((*lines_of(record.task.text), SheetLine(""), *_events(record.dossier.timeline)))


def _stay(stay: Stay) -> Sheet:
    return Sheet(
        tuple(_events(stay.events) or [SheetLine("Nothing has happened at this stage.", Tone.QUIET)])
    )


def _events(events: Sequence[Event]) -> list[SheetLine]:
    lines, day = [], ""
    for event in fold_skipped(events):
        local = time.localtime(moment(event))
        if day != (day := time.strftime("%a %d %b %Y", local)):
            lines.append(SheetLine(day, Tone.TITLE))
        tone = Tone.REMOVED if event.kind in _BAD else Tone.ADDED if event.kind in _GOOD else Tone.PLAIN
        first, *rest = split(event.text)
        gutter = time.strftime(" %H:%M:%S  ", local)
        lines.append(
            SheetLine(f"{event.actor:<11} {event.kind.replace('_', ' '):<16} {first}".rstrip(), tone, gutter)
        )
        lines += [SheetLine(text, tone, " " * len(gutter)) for text in rest]
    return lines
