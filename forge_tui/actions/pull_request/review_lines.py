"""Decides which comments of a review go on lines: a host takes them only where its diff shows those lines."""

from functools import cache

from forge_tui.pipeline import review_text
from forge_tui.pipeline.comments import Comment
from forge_tui.repo import diffs
from forge_tui.repo.edits import edits
from forge_tui.repo.git import Git

_CONTEXT = 3
"""How many unchanged lines the hosts show around a change."""


def divide(git: Git, fork: str | None, head: str, text: str) -> tuple[str, tuple[Comment, ...]]:
    """Return the review's body and its comments on lines. Any other comment stays in the body."""
    origins = diffs.origins(git, fork, head) if fork and git.commit(fork) and git.commit(head) else {}

    @cache
    def hunks(path: str) -> list[range]:
        content = git.read(head, path) if path in origins else None
        if not content or b"\0" in content:
            return []
        if origins[path] is None:
            return [range(1, content.removesuffix(b"\n").count(b"\n") + 2)]
        return [new for _, new in edits(git, f"{fork}:{origins[path]}", f"{head}:{path}", _CONTEXT)]

    return review_text.divide(
        text, lambda it: any(it.first in one and it.last in one for one in hunks(it.path))
    )
