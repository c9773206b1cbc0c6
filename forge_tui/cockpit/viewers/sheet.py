"""Lays text out as a `Sheet` of lines. Build one in a worker, since finding a lexer imports modules."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from forge_tui.cockpit.viewers.syntax import Passage, lexer_for
from forge_tui.errors import ForgeError
from forge_tui.masking import mask
from forge_tui.text import clean

_LOG_LIMIT = 2_000_000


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
    try:
        with path.open("rb") as file:
            skipped = file.seek(max(0, file.seek(0, 2) - _LOG_LIMIT))
            raw = file.read(_LOG_LIMIT)
    except OSError as error:
        raise ForgeError(f"The log {path} cannot be read: {error.strerror}. Rerun the check.") from error
    if not raw.strip():
        return Sheet((SheetLine("The check printed nothing.", Tone.QUIET),))
    cut = lines_of(f"[the first {skipped:,} bytes are only in {path}]", Tone.QUIET) if skipped else []
    return Sheet((*cut, *_numbered(split(mask(clean(raw))), "")), follow=True)


def _numbered(texts: Sequence[str], path: str) -> list[SheetLine]:
    lexer, width = lexer_for(path), len(str(len(texts)))
    passage = Passage(lexer, texts) if lexer else None
    return [
        SheetLine(text, Tone.PLAIN, f" {n:>{width}}  ", passage, n - 1, range(n, n + 1))
        for n, text in enumerate(texts, 1)
    ]
