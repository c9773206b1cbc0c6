"""Finds which lines of one file differ between two commits."""

import re

from forge_tui.repo import diffs
from forge_tui.repo.git import Git

_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


def edits(git: Git, old: str, new: str, context: int = 0) -> list[tuple[range, range]]:
    """Lists the old and the new line numbers of each hunk. `old` and `new` are written COMMIT:PATH."""
    options = (f"-U{context}", "--text", "--diff-algorithm=myers", "--inter-hunk-context=0")
    found = _HUNK.findall(diffs.patch(git, *options, old, new))
    return [(_lines(*hunk[:2]), _lines(*hunk[2:])) for hunk in found]


def _lines(start: bytes, size: bytes) -> range:
    # Git gives an empty side the number of the line before it.
    first, length = int(start), int(size or 1)
    return range(first, first + length) if length else range(first + 1, first + 1)
