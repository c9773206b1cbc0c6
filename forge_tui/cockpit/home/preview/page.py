"""Defines `Page`, which describes one preview: what is known at once, and how to load the rest."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from textual.content import Content

from forge_tui.cockpit.viewers.diff import diff, size
from forge_tui.cockpit.viewers.sheet import Sheet, SheetLine, Tone
from forge_tui.commands.overview import TaskView
from forge_tui.pipeline.line_mark import LineMark
from forge_tui.repo.history import FileDiff
from forge_tui.text import count

MOST_LINES, _MOST_FILES, _WIDEST = 400, 40, 1000
"""A preview holds no more, so that laying it out never holds up a key."""


@dataclass(frozen=True)
class Body:
    sheet: Sheet
    facts: tuple[Content, ...] = ()
    """Further lines for the head."""


@dataclass(frozen=True)
class Page:
    key: Hashable
    """Says which task, gate, alert or result this is."""
    title: Content
    view: TaskView | None
    """The task whose pipeline is drawn."""
    head: tuple[Content, ...]
    stamp: object
    """The body is loaded again only when this differs."""
    load: Callable[[], Body]
    """It runs in a thread."""


def section(title: str, lines: Sequence[SheetLine]) -> list[SheetLine]:
    return [SheetLine(title, Tone.TITLE), *lines, SheetLine("")] if lines else []


def diff_section(title: str, files: Sequence[FileDiff], marks: Sequence[LineMark] = ()) -> list[SheetLine]:
    if not files:
        return []
    starts = [
        FileDiff(it.path, it.status, it.added, it.removed, _start(it.patch)) for it in files[:_MOST_FILES]
    ]
    more = len(files) - len(starts)
    rest = [SheetLine(f"… and {count(more, 'more file')}", Tone.QUIET)] if more else []
    heading = SheetLine(f"{title}: {size(files)} in {count(len(files), 'file')}", Tone.QUIET)
    return [heading, *diff(starts, marks).lines, *rest]


def shortened(lines: Sequence[SheetLine], most: int = MOST_LINES) -> list[SheetLine]:
    """Cuts lines that are too many or too long, and says so."""
    kept = [
        it if len(it.text) <= _WIDEST else SheetLine(f"{it.text[:_WIDEST]}…", it.tone, it.gutter)
        for it in lines[:most]
    ]
    return [*kept, SheetLine("… the preview ends here", Tone.QUIET)] if lines[most:] else kept


def _start(patch: str) -> str:
    """Returns more lines of a patch than a preview holds, so that its cut shows."""
    return "\n".join(patch.split("\n", 2 * MOST_LINES)[: 2 * MOST_LINES])
