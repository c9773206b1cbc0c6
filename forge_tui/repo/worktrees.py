"""Making, furnishing and removing worktrees."""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from forge_tui.config.table import read_text
from forge_tui.locks import locked
from forge_tui.process import birth
from forge_tui.repo.git import Git, GitError
from forge_tui.repo.location import WORKTREES, Location

INCLUDE_FILE = ".worktreeinclude"
OUR_PATTERNS = (f"/{WORKTREES}/", ".swarmforge/")
_SCRATCH = re.compile(r"forge-scratch-(\d+)-\w+")


@dataclass(frozen=True)
class Worktrees:
    location: Location

    @property
    def git(self) -> Git:
        return Git(self.location.root)

    @property
    def exclude_file(self) -> Path:
        return self.location.common_dir / "info" / "exclude"

    def _alone(self) -> contextlib.AbstractContextManager[None]:
        # git trips over a worktree that another git is half-way through registering.
        return locked(self.location.common_dir / "forge-tui" / "worktrees.lock", 300)

    def unexcluded(self, patterns: Iterable[str] = OUR_PATTERNS) -> list[str]:
        lines = self.exclude_file.read_bytes().splitlines() if self.exclude_file.exists() else []
        return [pattern for pattern in patterns if pattern.encode() not in lines]

    def exclude(self, patterns: Iterable[str] = OUR_PATTERNS) -> None:
        with self._alone():
            if missing := self.unexcluded(patterns):
                self.exclude_file.parent.mkdir(exist_ok=True)
                with self.exclude_file.open("a+b") as file:
                    file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
                    gap = "" if file.read(1) in (b"", b"\n") else "\n"
                    file.write((gap + "\n".join(missing) + "\n").encode())

    def listing(self) -> dict[Path, str | None]:
        """Every worktree, with the branch that it has checked out."""
        with self._alone():
            records = self.git.run("worktree", "list", "--porcelain").split("\n\n")
        rows = [dict(line.partition(" ")[::2] for line in record.splitlines()) for record in records]
        return {
            Path(row["worktree"]): row.get("branch", "").removeprefix("refs/heads/") or None
            for row in rows
            if "worktree" in row
        }

    def ensure(self, path: Path, branch: str, start: str) -> bool:
        """Make the worktree unless it exists; True if it was made. An existing branch is never reset."""
        if (path / ".git").exists():
            if not Git(path).ask("rev-parse", "--git-dir"):
                raise GitError(
                    f"{path} has lost its link to the repository. Run `git worktree repair {path}`."
                )
            return False
        if path.is_dir():
            if {entry.name for entry in path.iterdir()} - {".swarmforge"}:
                raise GitError(f"{path} holds files but is not a worktree. Move it away.")
            shutil.rmtree(path)
        where = (
            (str(path), branch) if self.git.tip(branch) else ("--no-track", "-b", branch, str(path), start)
        )
        with self._alone():
            self.git.run("worktree", "add", "--quiet", "--force", "--force", *where)
        return True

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

    def furnish(self, path: Path) -> None:
        """Copy the included files that are missing, and bring submodules to the commit."""
        for name in self.included():
            source, copy = self.location.root / name, path / name
            if (
                source.is_file()
                and not os.path.lexists(copy)
                and copy.resolve().is_relative_to(path.resolve())
            ):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(source, copy)
        if (path / ".gitmodules").is_file():
            with self._alone():
                Git(path).run("submodule", "--quiet", "init")
            local = self._local_submodule_settings()
            Git(path).run("submodule", "--quiet", "update", "--init", "--recursive", env=local, timeout=900)

    def _local_submodule_settings(self) -> dict[str, str]:
        """git refuses to clone submodules from local paths, but the operator's checkout has these already."""
        file = self.location.root / ".gitmodules"
        status = self.git.ask("submodule", "status") if file.is_file() else None
        if not status or any(line.startswith("-") for line in status.splitlines()):
            return {}
        return {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh"}

    @contextlib.contextmanager
    def scratch(self, commit: str) -> Iterator[Path]:
        """A throw-away checkout outside the repository, so that tools find none of its files above."""
        path = Path(tempfile.mkdtemp(prefix=f"forge-scratch-{os.getpid()}-")).resolve()
        try:
            with self._alone():
                self.git.run("worktree", "add", "--quiet", "--detach", "--no-checkout", str(path), commit)
            Git(path).run("reset", "--quiet", "--hard", "--no-recurse-submodules")
            yield path
        finally:
            self.remove(path)

    def remove(self, path: Path) -> None:
        shutil.rmtree(path, ignore_errors=True)
        with self._alone():
            self.git.call("worktree", "remove", "--force", "--force", str(path))

    def sweep_scratch(self) -> None:
        """Remove the scratch checkouts of processes that died."""
        for path in self.listing():
            if (found := _SCRATCH.fullmatch(path.name)) and birth(int(found[1])) is None:
                self.remove(path)
