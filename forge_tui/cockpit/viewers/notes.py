"""Puts notes into a sheet, under the lines that they are about: comments, uncovered lines and mutants."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from forge_tui.cockpit.viewers.sheet import SheetLine, Tone, lines_of
from forge_tui.pipeline.line_mark import LineMark, MarkKind

GLYPHS = {
    Tone.COMMENT: "✎",
    Tone.MUTANT: MarkKind.MUTANT.glyph,
    Tone.UNCOVERED: MarkKind.UNCOVERED.glyph,
    Tone.EARLIER: "↻",
}
"""The glyph of each kind of note. Of several notes on a line, the first kind gets the margin."""
_RANK = {tone: rank for rank, tone in enumerate((*GLYPHS, None))}


class Side(Enum):
    NEW = auto()
    OLD = auto()


@dataclass(frozen=True)
class Note:
    path: str
    tone: Tone
    text: str
    first: int = 0
    """With 0 it is about the whole file, and goes on top."""
    last: int = 0
    side: Side = Side.NEW
    quote: str = ""
    """Its lines, which are shown with it where the sheet lacks them."""
    subject: object = None
    """What a key acts on while the cursor is on it."""


def of_marks(marks: Iterable[LineMark]) -> list[Note]:
    return [Note(it.file, Tone(it.kind), it.words, it.first, it.last) for it in marks]


def by_path(notes: Iterable[Note]) -> defaultdict[str, list[Note]]:
    found = defaultdict[str, list[Note]](list)
    for note in notes:
        found[note.path].append(note)
    return found


def annotated(lines: Sequence[SheetLine], notes: Sequence[Note]) -> list[SheetLine]:
    """Returns one file's lines with its notes. A note whose lines are not among them goes on top."""
    marked = list(lines)
    if not notes:
        return marked
    places = defaultdict[tuple[Side, int], list[int]](list)
    for index, line in enumerate(lines):
        for number in line.numbers:
            places[Side.NEW, number].append(index)
        if line.old:
            places[Side.OLD, line.old].append(index)
    highest = max((number for _, number in places), default=0)
    under = defaultdict[int, list[SheetLine]](list)
    for note in notes:
        numbers = range(note.first, min(note.last, highest) + 1)
        covered = [index for number in numbers for index in places.get((note.side, number), ())]
        for index in covered:
            if _RANK[note.tone] < _RANK[marked[index].mark]:
                marked[index] = replace(marked[index], mark=note.tone)
        last = max(covered, default=-1)
        under[last] += _lines(note, len(lines[last].gutter)) if covered else _lines(_placed(note), 0)
    return [*under[-1], *(each for n, line in enumerate(marked) for each in (line, *under.get(n, ())))]


def _placed(note: Note) -> Note:
    """Returns a note that says by itself which lines it is about."""
    where = f"Line {note.first}, not shown here: " if note.first else ""
    quote = "".join(f"\n│ {line}" for line in note.quote.split("\n")) if note.quote else ""
    return replace(note, text=where + note.text + quote)


def _lines(note: Note, indent: int) -> list[SheetLine]:
    glyph = f"{GLYPHS[note.tone]} ".rjust(indent)
    about = range(note.first, note.last + 1) if note.first and note.side is Side.NEW else range(0)
    return [
        replace(line, gutter=" " * len(glyph) if number else glyph, subject=note.subject, about=about)
        for number, line in enumerate(lines_of(note.text, note.tone))
    ]
