"""Brings submodules to a commit, without running git in a repository that an agent could write in."""

import contextlib
import os
import re
import time
from dataclasses import dataclass
from pathlib import Path

from forge_tui.errors import SetupError
from forge_tui.repo import listing, nofollow
from forge_tui.repo.git import Git, GitError, config_variables
from forge_tui.repo.guard import Guard, guard_of
from forge_tui.text import one_line

DISPLACED = "displaced"
_USERINFO = re.compile(r"(?i)\b((?:https?|ftps?)://)[^/\s]*@|(\b[a-z][\w+.-]{0,64}://[^/@:\s]*):[^/\s]*(?=@)")
_ANONYMOUS = (("credential.helper", ""), ("protocol.ssh.allow", "never"), ("protocol.file.allow", "never"))
_FENCED = "behind the network fence, the operator must first add it to their own checkout"
_SLOW, _REST = 20, 900
"""A host that took over 20 seconds to fail is not asked again for a quarter of an hour."""

_Settings = tuple[tuple[str, str], ...]
_slow_failures: dict[tuple[str, _Settings], tuple[float, str]] = {}


class CannotFetch(GitError, SetupError):
    """A submodule that a task added or moved cannot be fetched."""


@dataclass(frozen=True)
class LeftOut:
    """A submodule of the operator's that a checkout lacks, wholly or in part."""

    path: str
    reason: str

    @property
    def notice(self) -> str:
        return f"The submodule {self.path} could not be fetched in full ({self.reason})."

    @property
    def operator_advice(self) -> str:
        return (
            f"If a check needs {self.path}, run `git submodule update --init --recursive` in your checkout."
        )


def without_credentials(text: str) -> str:
    """The user of an HTTP address may be a token; that of an SSH one is only a name."""
    return _USERINFO.sub(r"\1\2", text)


def links(git: Git, commit: str = "HEAD") -> list[str]:
    """The paths at which a commit holds another repository."""
    return [path for path, entry in listing.tree(git, commit).items() if entry.mode == listing.SUBMODULE]


def clones(folder: Path) -> list[Path]:
    """The git directories under a `modules` folder, nested ones too."""
    if (folder / "HEAD").is_file():
        return [folder, *clones(folder / "modules")]
    return [clone for child in sorted(folder.glob("*/")) for clone in clones(child)]


def origin(git: Git, clone: Path) -> str | None:
    return git.ask("config", "--file", str(clone / "config"), "remote.origin.url")


def update(operator: Git, git: Git, common_dir: Path, *, fenced: bool = False) -> list[LeftOut]:
    """Clone afresh each submodule that is not at its commit, from the operator's clone if that has it.

    One that cannot be fetched is left out and returned, unless it was a task that added or moved it.
    """
    known = _declared(operator, "--blob", "HEAD:.gitmodules") | _declared(operator, "--file", ".gitmodules")
    paths, stale, left_out = set(links(git)), _stale(git), []
    for name, path in _declared(git, "--blob", "HEAD:.gitmodules").items():
        if path not in paths or _is_there(git, path, stale):
            continue
        try:
            if name not in known and fenced:
                raise GitError(_FENCED)
            _fetch(git, name, path, _sources(operator, git, name, known.get(name), common_dir))
        except GitError as error:
            if not _is_there(git, path, _stale(git)):
                _empty(git, path, name)
            reason = _reason(error)
            if _moved_by_a_task(operator, git, path):
                raise CannotFetch(
                    f"The submodule {path} cannot be fetched at the commit that this work names ({reason}). "
                    "Point it at a commit that its host has."
                ) from error
            left_out.append(LeftOut(path, reason))
    return left_out


def _stale(git: Git) -> set[str]:
    return set(git.paths("diff-files", "-z", "--name-only", "--ignore-submodules=dirty"))


def _is_there(git: Git, path: str, stale: set[str]) -> bool:
    return path not in stale and os.path.lexists(git.path / path / ".git")


def _moved_by_a_task(operator: Git, git: Git, path: str) -> bool:
    theirs = ("HEAD", "--exclude=forge/*", "--branches", "--exclude=*/forge/*", "--remotes")
    commit = git.run("rev-parse", "HEAD")
    return bool(operator.run("rev-list", "-1", commit, "--not", *theirs, "--", f":(literal){path}"))


def _reason(error: GitError) -> str:
    """git's first complaint that says more than that the clone failed."""
    found = re.search(r"(?:fatal|ssh|error): (?!clone of)(.+)", str(error))
    return one_line(without_credentials(found[1] if found else str(error)), 200)


def _sources(
    operator: Git, git: Git, name: str, operators_path: str | None, common_dir: Path
) -> list[_Settings]:
    """git's settings for each place that the submodule may come from, the nearest first."""
    url = _operators_url(operator, name, operators_path) if operators_path else None
    if url is None:
        # An agent chose this address, so it gets none of the operator's credentials or files.
        url = git.ask("config", "--blob", "HEAD:.gitmodules", f"submodule.{name}.url") or ""
        return [((f"submodule.{name}.url", url), *_ANONYMOUS)]
    if url.startswith("/") and not os.path.lexists(url):
        url = f"file://{url}"  # git insists that a bare path exists, even when it is told to look elsewhere.
    plain = without_credentials(url)
    given = ((f"submodule.{name}.url", plain), ("protocol.file.allow", "always"))
    remote = (*given, (f"url.{url}.insteadOf", plain))
    in_use = operator.ask("rev-parse", "--resolve-git-dir", f"{operator.path}/{operators_path}/.git")
    clone = Path(in_use or common_dir / "modules" / name).resolve()
    if not clones(clone):
        return [remote]
    return [(*given, (f"url.{clone}.insteadOf", plain), *_from_clones(operator, clone)), remote]


def _fetch(git: Git, name: str, path: str, sources: list[_Settings]) -> None:
    for settings in sources[:-1]:
        try:
            return _clone(git, name, path, settings)
        except GitError:
            if _is_there(git, path, _stale(git)):
                raise  # Only a submodule inside it is missing, and that one's host has been tried.
    return _clone(git, name, path, sources[-1])


def _clone(git: Git, name: str, path: str, settings: _Settings) -> None:
    _empty(git, path, name)
    began, key = time.monotonic(), (path, settings)
    if key in _slow_failures and began < _slow_failures[key][0]:
        raise GitError(_slow_failures[key][1])
    env = config_variables([(f"submodule.{name}.active", "true"), *settings]) | {"GIT_LITERAL_PATHSPECS": "1"}
    try:
        git.run("submodule", "--quiet", "update", "--init", "--recursive", "--", path, env=env, timeout=900)
    except GitError as error:
        if time.monotonic() - began > _SLOW and not os.path.lexists(git.path / path / ".git"):
            _slow_failures[key] = (time.monotonic() + _REST, str(error))
        raise


def _empty(git: Git, path: str, name: str) -> None:
    """Leave an empty folder, as git does for a submodule that is not checked out."""
    if guard := guard_of(git.path):
        displace(guard, path, name)
        with nofollow.parent(guard.worktree, f"{path}/.git", make=True):
            pass


def _operators_url(operator: Git, name: str, path: str) -> str | None:
    operator.call("submodule", "--quiet", "init", "--", path)
    return operator.ask("config", f"submodule.{name}.url")


def _from_clones(operator: Git, folder: Path) -> list[tuple[str, str]]:
    return [
        (f"url.{clone}.insteadOf", without_credentials(url))
        for clone in clones(folder)
        if (url := origin(operator, clone))
    ]


def _declared(git: Git, *source: str) -> dict[str, str]:
    """Each submodule's path, by name."""
    listed = git.ask("config", "-z", *source, "--get-regexp", r"^submodule\..*\.path$") or ""
    entries = (entry.partition("\n") for entry in listed.split("\0") if entry)
    return {key.removeprefix("submodule.").removesuffix(".path"): path for key, _, path in entries}


def displace(guard: Guard, path: str, name: str) -> None:
    """Move an earlier clone and its files to `displaced` in the git directory, so that nothing is lost."""
    kept = f"{DISPLACED}/{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{os.urandom(3).hex()}"
    for root, old, new in ((guard.worktree, path, "files"), (guard.git_dir, f"modules/{name}", "git")):
        with contextlib.suppress(FileNotFoundError), nofollow.parent(root, old) as (source, leaf):
            try:
                os.rmdir(leaf, dir_fd=source)
            except FileNotFoundError:
                raise
            except OSError:
                with nofollow.parent(guard.git_dir, f"{kept}/{new}", make=True) as (target, _):
                    os.rename(leaf, new, src_dir_fd=source, dst_dir_fd=target)
