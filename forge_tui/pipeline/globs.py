"""Path patterns, anchored at the repository root."""

import functools
import re
from collections.abc import Iterable

_PARTS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def matches(path: str, patterns: Iterable[str]) -> bool:
    """`*` and `?` stay inside one folder, `**` crosses folders, and a folder covers all below it."""
    return any(_compiled(pattern).fullmatch(path) for pattern in patterns)


@functools.cache
def _compiled(pattern: str) -> re.Pattern[str]:
    pattern = pattern.removeprefix("./").strip("/")
    pieces = re.split(r"(\*\*/|\*\*|\*|\?)", pattern)
    body = "".join(_PARTS.get(piece) or re.escape(piece) for piece in pieces)
    below = "" if re.search(r"[*?][^/]*$", pattern) else "(?:/.*)?"
    return re.compile(body + below, re.DOTALL)
