"""Turns comments into notes for a diff or a plan: those not yet sent, and those of the last rejection."""

from collections.abc import Iterable, Sequence
from functools import partial

from textual.content import Content

from forge_tui.cockpit import glyphs
from forge_tui.cockpit.glyphs import line
from forge_tui.cockpit.viewers.browser import BrowserEntry
from forge_tui.cockpit.viewers.entries import UNCHANGED, file_sheet
from forge_tui.cockpit.viewers.notes import Note, Side, by_path
from forge_tui.cockpit.viewers.sheet import Tone
from forge_tui.pipeline.comments import Comment, Fate, Followed
from forge_tui.repo.history import FileDiff
from forge_tui.text import one_line

_CHANGED, _SAME = glyphs.Glyph("✓", glyphs.DONE), glyphs.Glyph("=", glyphs.NEEDS_YOU)


def unsent(comments: Iterable[Comment], before: str, after: str) -> list[Note]:
    """Returns the notes for a diff of these two commits. A comment on any other goes on top of its file."""

    def note(it: Comment) -> Note:
        if it.first and it.commit and it.commit != (before if it.removed else after):
            text = f"On {it.place} of another commit: {it.text}"
            return Note(it.path, Tone.COMMENT, text, subject=it)
        side = Side.OLD if it.removed else Side.NEW
        return Note(it.path, Tone.COMMENT, it.text, it.first, it.last, side, subject=it)

    return list(map(note, comments))


def earlier(followed: Iterable[Followed]) -> list[Note]:
    def note(it: Followed) -> Note:
        lines = (0, 0) if it.fate is Fate.STILL_REMOVED else (it.first, it.last)
        text = f"You asked: {it.comment.text}\nSince then, {it.outcome}."
        return Note(it.path, Tone.EARLIER, text, *lines, quote=it.comment.quote, subject=it)

    return list(map(note, followed))


def entries(
    followed: Sequence[Followed], changes: Sequence[FileDiff], notes: Sequence[Note]
) -> list[BrowserEntry]:
    """Returns an entry for each earlier comment, which shows its file's change at that comment."""
    files, about = {file.path: file for file in changes}, by_path(notes)
    return [
        BrowserEntry(
            f"/comment/{number}",
            Content.assemble(
                (_CHANGED if it.changed else _SAME)(it.fate),
                " ",
                line(it.comment.place),
                "  ",
                line(one_line(it.comment.text, 80), glyphs.IDLE),
            ),
            partial(
                file_sheet, files.get(it.path) or FileDiff(it.path, UNCHANGED, 0, 0, ""), about[it.path], it
            ),
            it.path,
        )
        for number, it in enumerate(followed)
    ]
