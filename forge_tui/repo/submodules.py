"""Bringing submodules to a commit without running git in a repository that an agent has had."""

import contextlib
import os
import re
import time
from pathlib import Path

from forge_tui.repo import nofollow
from forge_tui.repo.git import Git, GitError
from forge_tui.repo.guard import Guard, guard_of

_USERINFO = re.compile(r"(?i)\b((?:https?|ftps?)://)[^/\s]*@|(\b[a-z][\w+.-]*://[^/@:\s]*):[^/\s]*(?=@)")
_ANONYMOUS = (("credential.helper", ""), ("protocol.ssh.allow", "never"), ("protocol.file.allow", "never"))


def without_credentials(text: str) -> str:
    """The user of an HTTP address may be a token; that of an SSH one is only a name."""
    return _USERINFO.sub(r"\1\2", text)


def links(git: Git, commit: str = "HEAD") -> list[str]:
    """The paths at which a commit holds another repository."""
    entries = git.paths("ls-tree", "-r", "-z", commit)
    return [entry.split("\t", 1)[1] for entry in entries if entry.startswith("160000 ")]


def clones(folder: Path) -> list[Path]:
    """The git directories under a `modules` folder, nested ones too."""
    if (folder / "HEAD").is_file():
        return [folder, *clones(folder / "modules")]
    return [clone for child in sorted(folder.glob("*/")) for clone in clones(child)]


def origin(git: Git, clone: Path) -> str | None:
    return git.ask("config", "--file", str(clone / "config"), "remote.origin.url")


def update(operator: Git, git: Git, common_dir: Path) -> None:
    """One that is not at its commit is cloned afresh, from the operator's clone if that has the commit."""
    known = _declared(operator, "--file", ".gitmodules")
    stale = set(git.paths("diff-files", "-z", "--name-only", "--ignore-submodules=dirty"))
    paths = set(links(git))
    for name, path in _declared(git, "--blob", "HEAD:.gitmodules").items():
        if path in paths and (path in stale or not os.path.lexists(git.path / path / ".git")):
            url = _operators_url(operator, name, known[name]) if name in known else None
            given = [(f"submodule.{name}.active", "true")]
            if url is None:
                # An agent chose this address, so it gets none of the operator's credentials or files.
                url = git.ask("config", "--blob", "HEAD:.gitmodules", f"submodule.{name}.url") or ""
                _clone(git, name, path, [*given, (f"submodule.{name}.url", url), *_ANONYMOUS])
                continue
            plain = without_credentials(url)
            given += [(f"submodule.{name}.url", plain), ("protocol.file.allow", "always")]
            try:
                _clone(git, name, path, [*given, *_from_clones(operator, common_dir / "modules" / name)])
            except GitError:
                _clone(git, name, path, [*given, (f"url.{url}.insteadOf", plain)])


def _clone(git: Git, name: str, path: str, settings: list[tuple[str, str]]) -> None:
    if guard := guard_of(git.path):
        _displace(guard, path, name)
    argv = ("submodule", "--quiet", "update", "--init", "--recursive", "--", path)
    git.run(*argv, env=_environment(settings), timeout=900)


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


def _displace(guard: Guard, path: str, name: str) -> None:
    """Move an earlier clone and its files to `displaced` in the git directory, so that nothing is lost."""
    kept = f"displaced/{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{os.urandom(3).hex()}"
    for root, old, new in ((guard.worktree, path, "files"), (guard.git_dir, f"modules/{name}", "git")):
        with contextlib.suppress(FileNotFoundError), nofollow.parent(root, old) as (source, leaf):
            try:
                os.rmdir(leaf, dir_fd=source)
            except FileNotFoundError:
                raise
            except OSError:
                with nofollow.parent(guard.git_dir, f"{kept}/{new}", make=True) as (target, _):
                    os.rename(leaf, new, src_dir_fd=source, dst_dir_fd=target)


def _environment(settings: list[tuple[str, str]]) -> dict[str, str]:
    env = {"GIT_LITERAL_PATHSPECS": "1"}
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    for index, (key, value) in enumerate(settings, first):
        env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return env | {"GIT_CONFIG_COUNT": str(first + len(settings))}
