"""Makes and removes worktrees, and gives them submodules and the files of `.worktreeinclude`."""

import contextlib
import os
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from forge_tui.config.table import read_text
from forge_tui.files import remove_tree
from forge_tui.locks import locked
from forge_tui.repo import git_crypt, nofollow, relinking, scratch, sparse, submodules, worktree_list
from forge_tui.repo.git import Git, GitError
from forge_tui.repo.guard import ROLE_BRANCHES, Guard, forget, guard_of, is_linked, is_recorded
from forge_tui.repo.location import BY_HAND, WORKTREES, Location, is_named_for
from forge_tui.repo.scratch import scratch_home as scratch_home

INCLUDE_FILE = ".worktreeinclude"
OUR_PATTERNS = (f"/{WORKTREES}/", ".swarmforge/")
MARKER = "# forge-tui"
"""Stands before each line that we add to `info/exclude`."""


@dataclass(frozen=True)
class Worktrees:
    location: Location
    is_fenced: Callable[[], bool] = field(default=lambda: False, compare=False, kw_only=True)
    """Whether the network is fenced, so that nothing is fetched from an address that an agent chose."""

    @property
    def git(self) -> Git:
        return Git(self.location.root)

    @property
    def exclude_file(self) -> Path:
        return self.location.common_dir / "info" / "exclude"

    def unexcluded(self, patterns: Iterable[str] = OUR_PATTERNS) -> list[str]:
        lines = self.exclude_file.read_bytes().splitlines() if self.exclude_file.exists() else []
        return [pattern for pattern in patterns if pattern.encode() not in lines]

    def exclude(self, patterns: Iterable[str] = OUR_PATTERNS) -> None:
        with worktree_list.alone(self.location):
            if missing := self.unexcluded(patterns):
                self.exclude_file.parent.mkdir(exist_ok=True)
                with self.exclude_file.open("a+b") as file:
                    file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
                    gap = "" if file.read(1) in (b"", b"\n") else "\n"
                    file.write((gap + "".join(f"{MARKER}\n{pattern}\n" for pattern in missing)).encode())

    def listing(self) -> dict[Path, str | None]:
        """Every worktree, with the branch that it has checked out. No role can claim another's."""
        for path in self.location.worktrees.glob("*"):
            if guard := guard_of(path):
                Git(path).detach_strays(guard)
        return worktree_list.listing(self.location)

    def ours(self) -> dict[Path, str]:
        """Map each worktree that we made, for a role or for work by hand, to its own branch."""
        found = {}
        for listed, branch in self.listing().items():
            path = self.location.worktrees / listed.name
            if path.resolve() == listed and (path / ".git").is_file():
                if guard := guard_of(path):
                    found[path] = str(guard.branch)
                elif branch and branch.startswith((ROLE_BRANCHES, BY_HAND)) and is_named_for(path, branch):
                    found[path] = branch
        return found

    def ensure(self, path: Path, branch: str, start: str) -> bool:
        """Make the worktree, or mend it; True if its files are new. An existing branch is never reset."""
        made, common_dir = not (path / ".git").exists(), self.location.common_dir
        if git_dir := relinking.git_dirs(self.location).get(path):
            relinking.revive(path, git_dir)
            git_crypt.share_keys(common_dir, git_dir)
            if not (known := guard_of(path)) or known.branch != branch:
                self._guard(path, branch, fresh=False)
            if (known := guard_of(path)) and (whole := sparse.widen(known)) != known:
                whole.save()
        elif not is_linked(path):
            self._make(path, branch, start)
        elif branch.startswith((ROLE_BRANCHES, BY_HAND)) or worktree_list.is_foreign(self.location, path):
            raise GitError(
                f"{path} is a checkout that forge-tui did not make, so it is left alone. "
                f"Move it away: `git worktree move {shlex.quote(str(path))} {shlex.quote(f'{path}-mine')}`."
            )
        return made

    def _make(self, path: Path, branch: str, start: str) -> None:
        has_branch, common_dir = self.git.tip(branch), self.location.common_dir
        source = (*((branch,) if has_branch else (start, "--no-track", "-b", branch)), "--force", "--force")
        has_files = path.is_dir() and {entry.name for entry in path.iterdir()} - {".swarmforge"}
        if has_files and not (is_recorded(common_dir, path) or (has_branch and (path / ".git").is_file())):
            raise GitError(f"{path} holds files but is not a worktree. Move it away.")
        forget(common_dir, path)
        if has_files:
            relinking.adopt_files(self.location, path, *source)
        else:
            remove_tree(path)
            sparse.widen(worktree_list.add(self.location, path, *source))
            try:
                Git(path).run("reset", "--quiet", "--hard", "--no-recurse-submodules")
            except GitError:
                self.remove(path)
                raise
        self._guard(path, branch, fresh=True)

    def _guard(self, path: Path, branch: str, *, fresh: bool) -> None:
        if not branch.startswith(ROLE_BRANCHES):
            forget(self.location.common_dir, path)
        elif guard := Guard.new(path, self.location.common_dir, branch, fresh=fresh):
            guard.save()
        else:
            raise GitError(f"git has no record of the worktree at {path}. Restart its role.")

    def included(self) -> list[str]:
        """Untracked files of the operator's checkout that `.worktreeinclude` lists."""
        file = self.location.root / INCLUDE_FILE
        if not file.is_file():
            return []
        patterns = [
            f"--exclude={line.strip()}" for line in read_text(file).split("\n") if line.strip()[:1] not in "#"
        ]
        found = self.git.paths("ls-files", "-z", "--others", "--ignored", *patterns) if patterns else []
        return [path for path in found if not path.startswith((f"{WORKTREES}/", ".swarmforge/"))]

    def furnish(self, path: Path) -> list[submodules.LeftOut]:
        """Copy the included files that are missing, and bring submodules to the commit.

        Returns the operator's submodules that could not be fetched.
        """
        for name in self.included():
            source = self.location.root / name
            if source.is_file() and not os.path.lexists(path / name):
                facts = source.stat()
                with contextlib.suppress(nofollow.Planted):
                    nofollow.write(path, name, source.read_bytes(), facts.st_mode & 0o777, facts.st_mtime)
        if not (path / ".gitmodules").is_file():
            return []
        with locked(self.location.common_dir / "forge-tui" / "submodules.lock", 900):
            return submodules.update(self.git, Git(path), self.location.common_dir, fenced=self.is_fenced())

    def scratch(self, commit: str, at: Path | None = None) -> contextlib.AbstractContextManager[Path]:
        return scratch.checkout(self.location, commit, at)

    def remove(self, path: Path) -> None:
        worktree_list.remove(self.location, path)

    def sweep_scratch(self) -> None:
        scratch.sweep(self.location)
