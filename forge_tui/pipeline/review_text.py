"""Reads the comments on lines out of the text of a pull request's review.

Each is a section under a heading that is only a place, such as `## shop.py:12` or `## shop.py:12-14`.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from forge_tui.pipeline.comments import Comment

_HEADING = re.compile(r"(#{1,6}) ")
_LINES = re.compile(r"([1-9][0-9]{0,8})(?:[-–]([1-9][0-9]{0,8}))?")
_FENCE = re.compile(r"`{3,}|~{3,}")


@dataclass(frozen=True)
class _Section:
    source: str
    comment: Comment | None


def comments_in(text: str) -> list[Comment]:
    return [it.comment for it in _sections(text) if it.comment]


def divide(text: str, fits: Callable[[Comment], bool]) -> tuple[str, tuple[Comment, ...]]:
    """Take out the comments that fit the diff. Returns the rest, word for word, and those comments."""
    body, comments = "", []
    for section in _sections(text):
        if section.comment and fits(section.comment):
            comments.append(section.comment)
        else:
            body += section.source
    return body.strip(), tuple(comments)


def with_comment(text: str, old: Comment, words: str) -> str:
    """Give a comment other words, or add it if the text lacks it. With no words it is removed."""
    new = f"## {old.place}\n\n{words.strip()}\n\n" if words.strip() else ""
    sections = _sections(text)
    index = next((n for n, it in enumerate(sections) if it.comment == old), None)
    if index is None:
        return f"{text.rstrip()}\n\n{new}".strip()
    return "".join(new if n == index else it.source for n, it in enumerate(sections)).strip()


def _sections(text: str) -> list[_Section]:
    """A comment goes on until the next place, or the next heading that is not below its own."""
    found: list[tuple[Comment | None, list[str]]] = [(None, [])]
    fence, level = "", 0
    for line in text.split("\n"):
        if mark := _FENCE.match(line.lstrip()):
            fence = mark[0] if not fence else "" if mark[0].startswith(fence) else fence
        elif not fence and (heading := _HEADING.match(line)):
            place = _place(line[heading.end() :])
            if place or len(heading[1]) <= level:
                found.append((place, []))
                level = len(heading[1]) if place else 0
        found[-1][1].append(f"{line}\n")
    return [_section(place, lines) for place, lines in found]


def _section(place: Comment | None, lines: list[str]) -> _Section:
    words = "".join(lines[1:]).strip()
    return _Section("".join(lines), replace(place, text=words) if place and words else None)


def _place(title: str) -> Comment | None:
    path, _, numbers = title.strip().strip("`").rpartition(":")
    found = _LINES.fullmatch(numbers)
    if not (path and found):
        return None
    first, last = sorted((int(found[1]), int(found[2] or found[1])))
    return Comment(path.removeprefix("./"), "", first, last)
