"""Ties the operator's comments to the lines of a commit, and follows those lines into a later one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ConfigError, suggest
from forge_tui.masking import mask
from forge_tui.pipeline.comments import Comment, Fate, Followed, follow_lines
from forge_tui.repo import diffs
from forge_tui.repo.edits import edits
from forge_tui.repo.git import Git
from forge_tui.text import clean, one_line

_MOST_QUOTED, _WIDEST_QUOTED = 40, 300


def quoted(workspace: Workspace, comment: Comment) -> Comment:
    """Return the comment with the lines that it is about. Raises `ConfigError` if there are no such lines."""
    comment = replace(comment, text=clean(comment.text).strip())
    if not comment.text:
        raise ConfigError(f"The comment on {comment.place} is empty. Say what should change there.")
    if not comment.first or comment.quote:
        return comment
    content = workspace.git.read(comment.commit, comment.path)
    if content is None:
        raise ConfigError(
            f'The commit under review has no text file "{comment.path}". '
            "Give its path from the top of the repository."
        )
    lines = content.removesuffix(b"\n").split(b"\n") if content else []
    if not comment.first <= comment.last <= len(lines):
        raise ConfigError(f"There is no {comment.place}: that file ends at line {len(lines)}.")
    chosen = lines[comment.first - 1 : comment.last]
    shown = [mask(clean(line.replace(b"\r", b"")))[:_WIDEST_QUOTED] for line in chosen[:_MOST_QUOTED]]
    more = [f"[and {len(chosen) - len(shown)} more]"] if chosen[_MOST_QUOTED:] else []
    return replace(comment, quote="\n".join([*shown, *more]))


def require_file(workspace: Workspace, path: str, commit: str, earlier: Sequence[str]) -> None:
    """Raise `ConfigError` unless the commit has this file, or has lost it since one of the `earlier` ones."""
    git = workspace.git
    if git.read(commit, path) is not None:
        return
    changes = (diffs.origins(git, old, commit) for old in set(earlier) if git.commit(old))
    known = {name for each in changes for pair in each.items() for name in pair if name}
    if path not in known:
        hint = one_line(suggest(path, known), 300)
        raise ConfigError(f'The commit under review has no file "{path}". {hint}')


def follow(workspace: Workspace, comments: Sequence[Comment], commit: str) -> tuple[Followed, ...]:
    """Say what has become of each comment's lines in `commit`, also in a file that was renamed."""
    return tuple(_followed(workspace.git, comments, commit))


def carried_over(workspace: Workspace, comments: Sequence[Comment], commit: str) -> tuple[Comment, ...]:
    """Renumber unsent comments for a newer commit. One whose lines have changed stays as it was written."""
    return tuple(
        replace(it.comment, path=it.path, first=it.first, last=it.last, commit=commit)
        if it.fate is Fate.UNCHANGED
        else it.comment
        for it in follow(workspace, comments, commit)
    )


def _followed(git: Git, comments: Sequence[Comment], commit: str) -> Iterator[Followed]:
    @cache
    def new_paths(old: str) -> dict[str, str] | None:
        if not git.commit(old):
            return None
        return {before or path: path for path, before in diffs.origins(git, old, commit).items()}

    for comment in comments:
        paths = new_paths(comment.commit)
        if paths is None:
            yield Followed(comment, Fate.UNKNOWN, comment.path)
            continue
        found = _follow_one(git, comment, commit, paths.get(comment.path))
        if comment.removed:
            found = replace(found, fate=Fate.RESTORED if found.fate is Fate.UNCHANGED else Fate.STILL_REMOVED)
        yield found


def _follow_one(git: Git, comment: Comment, commit: str, path: str | None) -> Followed:
    """`path` is the file's name in `commit`, or None if the file is the same there."""
    if path is None:
        return Followed(comment, Fate.UNCHANGED, comment.path, comment.first, comment.last)
    if git.read(commit, path) is None:
        return Followed(comment, Fate.DELETED, path)
    if not comment.first:
        return Followed(comment, Fate.CHANGED, path)
    found = edits(git, f"{comment.commit}:{comment.path}", f"{commit}:{path}")
    fate, first, last = follow_lines(comment.first, comment.last, found)
    return Followed(comment, fate, path, first, last)
