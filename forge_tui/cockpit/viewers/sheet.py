"""Lays text out as a `Sheet` of lines. Build one in a worker, since finding a lexer imports modules."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from rich.segment import Segment

from forge_tui.cockpit.viewers.syntax import Passage, lexer_for
from forge_tui.commands.check_logs import LogEnd, end_of
from forge_tui.text import clean


class Tone(StrEnum):
    PLAIN = "plain"
    ADDED = "added"
    REMOVED = "removed"
    TITLE = "title"
    QUIET = "quiet"
    COMMENT = "comment"
    EARLIER = "earlier"
    """A comment that went with the last request for changes."""
    UNCOVERED = "uncovered"
    MUTANT = "mutant"


@dataclass(frozen=True, slots=True)
class SheetLine:
    text: str
    tone: Tone = Tone.PLAIN
    gutter: str = ""
    passage: Passage | None = None
    place: int = 0
    """Its index in `passage`."""
    numbers: range = range(0)
    """The lines of the file that it shows. A row of rendered Markdown may hold several."""
    old: int = 0
    """For a removed line, its number in the file as it was."""
    mark: Tone | None = None
    """The kind of note that is about it."""
    subject: object = None
    """For a line of a note, what a key acts on while the cursor is on it."""
    about: range = range(0)
    """For a line of a note, the lines of the file that the note is about."""
    drawn: tuple[Segment, ...] | None = None
    """A row of Markdown as it was rendered, which is shown in place of `text`."""

    @property
    def is_gap(self) -> bool:
        """Whether it only sets two blocks of Markdown apart, so that the cursor skips it."""
        return self.drawn is not None and not self.numbers


@dataclass(frozen=True)
class Sheet:
    lines: tuple[SheetLine, ...]
    follow: bool = False
    """Open at the end, where a log has its verdict."""
    cursor: int | None = None
    """The line at which its cursor starts. Without one, it only scrolls."""


def split(text: str) -> list[str]:
    return clean(text).expandtabs(4).removesuffix("\n").split("\n")


def lines_of(text: str, tone: Tone = Tone.PLAIN) -> list[SheetLine]:
    return [SheetLine(line, tone) for line in split(text)]


def plain(text: str) -> Sheet:
    """Exactly this text, with nothing rendered."""
    return Sheet(tuple(lines_of(text)))


def code(path: str, text: str) -> Sheet:
    """Returns numbered lines, coloured by the file's name. Gherkin counts as code."""
    return Sheet(tuple(_numbered(split(text), path)))


def log(path: Path) -> Sheet:
    """Returns the end of a log file, with secrets masked."""
    return of_log(end_of(path))


def of_log(end: LogEnd) -> Sheet:
    if not end.text.strip():
        return Sheet((SheetLine("The check printed nothing.", Tone.QUIET),))
    cut = f"[the first {end.skipped:,} bytes are only in {end.path}]"
    return Sheet(
        (*(lines_of(cut, Tone.QUIET) if end.skipped else ()), *_numbered(split(end.text), "")), follow=True
    )


def _numbered(texts: Sequence[str], path: str) -> list[SheetLine]:
    lexer, width = lexer_for(path), len(str(len(texts)))
    passage = Passage(lexer, texts) if lexer else None
    return [
        SheetLine(text, Tone.PLAIN, f" {n:>{width}}  ", passage, n - 1, range(n, n + 1))
        for n, text in enumerate(texts, 1)
    ]
