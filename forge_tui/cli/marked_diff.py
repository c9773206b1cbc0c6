"""Prints a diff for reading, with each uncovered line and surviving mutant under its line."""

import re
from collections.abc import Iterator, Sequence

from forge_tui.pipeline.line_mark import LineMark
from forge_tui.repo.history import FileDiff

_HUNK = re.compile(r"@@ -[0-9,]+ \+([0-9]{1,9})")


def marked_diff(files: Sequence[FileDiff], marks: Sequence[LineMark]) -> str:
    return "\n".join(line for file in files for line in _lines(file, marks))


def _lines(file: FileDiff, marks: Sequence[LineMark]) -> Iterator[str]:
    waiting: dict[int, list[LineMark]] = {}
    for mark in (it for it in marks if it.file == file.path):
        waiting.setdefault(mark.last, []).append(mark)
    number = 0
    for line in file.patch.rstrip("\n").split("\n"):
        yield line
        if hunk := _HUNK.match(line):
            number = int(hunk[1])
        elif number and line.startswith((" ", "+")):
            yield from (row for mark in waiting.pop(number, ()) for row in _rows(mark, ""))
            number += 1
    for rest in waiting.values():
        yield from (row for mark in rest for row in _rows(mark, f"Line {mark.first}, not shown here: "))


def _rows(mark: LineMark, where: str) -> list[str]:
    return [f"{mark.kind.glyph} {row}" for row in (where + mark.words).split("\n")]
