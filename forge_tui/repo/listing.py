"""Lists the files of a checkout or of a commit."""

import os
from dataclasses import dataclass
from pathlib import Path

from forge_tui.repo.git import Git, GitError

SYMLINK = "120000"
SUBMODULE = "160000"


@dataclass(frozen=True)
class TreeEntry:
    """A file, symlink or submodule of a commit."""

    mode: str
    oid: str
    size: int = 0
    """It is 0 unless sizes were asked for."""


def tree(git: Git, commit: str, *, sizes: bool = False) -> dict[str, TreeEntry]:
    """Maps each path of a commit to its entry. Sizes make a partial clone download every file."""
    found = {}
    for line in git.paths("ls-tree", "-r", "-z", *(["-l"] if sizes else []), commit):
        facts, _, path = line.partition("\t")
        mode, kind, oid, *size = facts.split()
        found[path] = TreeEntry(mode, oid, int(size[0]) if size and kind == "blob" else 0)
    return found


def mentioning(git: Git, commit: str, word: str) -> list[str]:
    """The commit's text files that hold this word."""
    done = git.call(
        "grep", "-z", "-l", "-I", "-F", "-w", "--full-name", "--no-color", "-e", word, commit, "--"
    )
    if done.returncode > 1:
        raise GitError(f"git grep failed: {os.fsdecode(done.stderr).strip()}")
    return [os.fsdecode(path).partition(":")[2] for path in done.stdout.split(b"\0") if path]


def tracked(git: Git, *patterns: str) -> dict[str, str]:
    """Maps each path in the index, or each that matches one of git's `patterns`, to its mode."""
    entries = git.paths("ls-files", "-z", "--stage", "--", *patterns)
    return {entry.partition("\t")[2]: entry.partition(" ")[0] for entry in entries}


def staged(git: Git) -> dict[str, TreeEntry]:
    """Maps each path in the index to its entry."""
    rows = (row.partition("\t") for row in git.paths("ls-files", "-z", "--stage"))
    return {path: TreeEntry(facts.split()[0], facts.split()[1]) for facts, _, path in rows}


def is_untracked(git: Git, path: str) -> bool:
    """Says whether the index lacks a path. The answer is no when git cannot tell."""
    return git.call("ls-files", "--error-unmatch", "--", path).returncode == 1


def untracked(git: Git, *skipped: str) -> list[str]:
    """Lists the files that are neither tracked nor ignored. A nested repository's name ends in a slash."""
    return git.paths("ls-files", "-z", "--others", "--exclude-standard", *(f"--exclude={s}" for s in skipped))


def ignored(git: Git) -> list[str]:
    """Lists the ignored files. A wholly ignored folder is one name that ends in a slash."""
    return git.paths("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


def untracked_matching(git: Git, patterns: Path) -> list[str]:
    """Lists the untracked files that a file of gitignore patterns names."""
    return git.paths("ls-files", "-z", "--others", "--ignored", f"--exclude-from={patterns.absolute()}")


def is_ignored(git: Git, path: str) -> bool:
    # With "./" in front, a name that starts with a colon is no pathspec magic.
    try:
        return git.succeeds("check-ignore", "--quiet", "--no-index", "--", f"./{path}")
    except GitError:
        return False


def status(git: Git, *, untracked: bool, submodules: bool = True) -> list[tuple[str, str]]:
    """Lists each changed path after git's two status letters, which are "??" for an untracked file."""
    options = [f"--untracked-files={'all' if untracked else 'no'}"]
    options += [] if submodules else ["--ignore-submodules=all"]
    return [(row[:2], row[3:]) for row in git.paths("status", "--porcelain", "-z", "--no-renames", *options)]
