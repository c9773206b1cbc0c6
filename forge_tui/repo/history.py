"""What a range of commits holds, for people to read."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from forge_tui.repo.git import GitError
from forge_tui.text import clean, one_line

_PATCH_LIMIT = 4_000_000
_DIFF = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-renames")


@dataclass(frozen=True)
class Commit:
    sha: str
    subject: str
    time: float


@dataclass(frozen=True)
class FileDiff:
    path: str
    status: str
    """A (added), D (deleted), M (modified) or T (changed type)."""
    added: int
    removed: int
    patch: str


def commits(root: Path, base: str, commit: str) -> list[Commit]:
    """Oldest first."""
    lines = _read(
        root, "log", "--reverse", "--no-show-signature", "--format=%H %ct %s", f"{base}..{commit}", "--"
    )
    rows = (line.split(" ", 2) for line in clean(lines).split("\n") if line)
    return [Commit(sha, one_line(subject), float(time)) for sha, time, subject in rows]


def diff(root: Path, base: str, commit: str) -> list[FileDiff]:
    names = _read(root, "diff_tree", "-r", "-z", "--name-status", *_DIFF, base, commit).split(b"\0")
    patches = iter(
        re.split(rb"(?m)^(?=diff --git )", _read(root, "diff_tree", "-r", "-p", *_DIFF, base, commit))[1:]
    )
    found = []
    for status, path in zip(names[::2], names[1::2], strict=False):
        # A change of type is printed as a deletion and then an addition.
        raw = next(patches, b"") + (next(patches, b"") if status == b"T" else b"")
        # A lone CR must not become a line end: what follows it could pass for a removed line.
        patch = clean(re.sub(rb"\r(?!\n)", "␍".encode(), raw))
        hunks = patch.partition("\n@@")[2]
        if len(patch) > _PATCH_LIMIT:
            patch = f"{patch[:_PATCH_LIMIT]}\n[cut here: git diff {base[:10]} {commit[:10]} shows the rest]"
        found.append(FileDiff(clean(path), clean(status), hunks.count("\n+"), hunks.count("\n-"), patch))
    return found


def _read(root: Path, verb: str, *arguments: str) -> bytes:
    import git

    runner: Any = git.Git(root)
    try:
        output: bytes = getattr(runner, verb)(
            *arguments, stdout_as_string=False, kill_after_timeout=60, env={"GIT_OPTIONAL_LOCKS": "0"}
        )
    except git.GitCommandError as error:
        raise GitError(f"git could not read the history in {root}: {one_line(error.stderr, 300)}") from error
    return output
