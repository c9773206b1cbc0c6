"""Turns a patch into lines to display, with old and new line numbers and syntax colours."""

import re
from collections.abc import Sequence

from forge_tui.cockpit.viewers.notes import annotated, by_path, of_marks
from forge_tui.cockpit.viewers.sheet import Sheet, SheetLine, Tone, lines_of
from forge_tui.cockpit.viewers.syntax import Passage, lexer_for
from forge_tui.pipeline.line_mark import LineMark
from forge_tui.repo.history import FileDiff
from forge_tui.text import clean, one_line

_HUNK = re.compile(r"@@ -([0-9]{1,9})(?:,[0-9]+)? \+([0-9]{1,9})(?:,[0-9]+)? @@")
_NOISE = ("diff --git ", "index ", "--- ", "+++ ", "new file mode 100644", "deleted file mode 100644")
_TONES = {"+": Tone.ADDED, "-": Tone.REMOVED, " ": Tone.PLAIN}
_VERBS = {"A": "added", "D": "deleted", "M": "changed", "T": "changed type"}


def size(files: Sequence[FileDiff]) -> str:
    return f"+{sum(file.added for file in files)} -{sum(file.removed for file in files)}"


def diff(files: Sequence[FileDiff], marks: Sequence[LineMark] = ()) -> Sheet:
    """Puts every file on one sheet, with its uncovered lines and surviving mutants marked."""
    notes = by_path(of_marks(marks))
    lines: list[SheetLine] = []
    for file in files:
        title = f"{one_line(file.path)}  {_VERBS.get(file.status, file.status)}  {size([file])}"
        body = annotated(patch_lines(file.path, file.patch), notes[file.path])
        lines += [SheetLine(title, Tone.TITLE), *body, SheetLine("")]
    return Sheet(tuple(lines[:-1]))


def patch_lines(path: str, patch: str) -> list[SheetLine]:
    """Git's patch for one file, or bare `-` and `+` lines such as a mutant's."""
    head, *hunks = re.split(r"(?m)^(?=@@ -[0-9])", clean(patch).removesuffix("\n"))
    if not hunks and not head.startswith("diff --git "):
        return _hunk(path, head.split("\n"), None, 0)
    notes = [line for line in head.split("\n") if line and not line.startswith(_NOISE)]
    lines = lines_of("\n".join(notes), Tone.QUIET) if notes else []
    bodies = [hunk.removesuffix("\n").split("\n") for hunk in hunks]
    starts = [(int(m[1]), int(m[2])) if (m := _HUNK.match(body[0])) else None for body in bodies]
    width = len(str(max(starts[-1] or (0,)) + len(bodies[-1]))) if hunks else 0
    for body, start in zip(bodies, starts, strict=True):
        lines += [SheetLine(body[0].expandtabs(4), Tone.QUIET), *_hunk(path, body[1:], start, width)]
    return lines


def _hunk(path: str, rows: Sequence[str], start: tuple[int, int] | None, width: int) -> list[SheetLine]:
    old: list[str] = []
    new: list[str] = []
    lexer = lexer_for(path)
    before, after = (Passage(lexer, old), Passage(lexer, new)) if lexer else (None, None)
    lines = []
    for row in rows:
        sign, text = row[:1], row[1:].expandtabs(4)
        if sign not in _TONES:
            lines.append(SheetLine(row.expandtabs(4), Tone.QUIET))
            continue
        left = start[0] + len(old) if start and sign != "+" else 0
        right = start[1] + len(new) if start and sign != "-" else 0
        gutter = (f"{left or '':>{width}} {right or '':>{width}}" if start else "") + f" {sign} "
        passage, place = (before, len(old)) if sign == "-" else (after, len(new))
        numbers, removed = (range(right, right + 1), 0) if right else (range(0), left)
        lines.append(SheetLine(text, _TONES[sign], gutter, passage, place, numbers, removed))
        if sign != "+":
            old.append(text)
        if sign != "-":
            new.append(text)
    return lines
