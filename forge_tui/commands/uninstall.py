"""Removes forge-tui from a repository, after saving elsewhere whatever only forge-tui held."""

import contextlib
import os
import shutil
import time
from pathlib import Path

from forge_tui.commands import cleaning, swarm
from forge_tui.config.folders import state_folder
from forge_tui.config.forge import forget, local_projects
from forge_tui.config.project import FILE
from forge_tui.engine.workspace import Workspace, has_worktree
from forge_tui.environments.warm.places import Places
from forge_tui.errors import ForgeError
from forge_tui.files import remove_tree, write_atomically
from forge_tui.pipeline.shared import is_shared
from forge_tui.repo import creating, listing, refs
from forge_tui.repo.worktrees import MARKER
from forge_tui.sandbox.logins import save_records
from forge_tui.sandbox.project import repository_of

_REFS = ("refs/heads/forge/tasks", "refs/heads/forge/roles", "refs/heads/forge/by-hand", "refs/forge")
_DISPOSABLE = (
    *("cache", "roles", "launch", "*locks", "bell", "guards", "sandbox", "environments"),
    *("place.json", "*.lock", "*-wal", "*-shm"),
)


def preview(workspace: Workspace) -> list[str]:
    """Lists what `uninstall` would remove."""
    found = [f"worktree {path}" for path, _, _ in _worktrees(workspace)]
    found += [f"ref {ref}" for ref in _refs(workspace)]
    found += [f"file {path}" for path in _own_config(workspace)]
    if workspace.state.exists():
        found += [f"folder {workspace.state}", f"our lines in {workspace.worktrees.exclude_file}"]
    return found


def uninstall(workspace: Workspace) -> Path:
    """Removes forge-tui. Returns where its database, artifacts, transcripts and branches were saved."""
    swarm.stop(workspace)
    worktrees = _worktrees(workspace)
    for path, _, _ in worktrees:
        if reason := cleaning.nested_work(path):
            raise ForgeError(f"In {path}, {reason}. Nothing was removed.")
    for path, owner, branch in worktrees:
        cleaning.remove_worktree(workspace, path, owner, branch)
    Places(workspace.worktrees).remove_idle()
    saved = _save(workspace)
    refs.delete(workspace.git, _refs(workspace))
    adopted = any(is_shared(seat) and has_worktree(seat) for seat in workspace.store.seats.all())
    for path in _own_config(workspace):
        shutil.move(path, saved / path.name)
    remove_tree(workspace.state)
    # Worktrees and mailboxes of the shared flow are SwarmForge's layout. They stay, and stay ignored.
    if not adopted:
        _unexclude(workspace.worktrees.exclude_file)
    _remove_empty_folders(workspace)
    for project in local_projects():
        if project.path == workspace.root:
            forget(project.name)
    return saved


def _worktrees(workspace: Workspace) -> list[tuple[Path, str, str]]:
    return cleaning.own_worktrees(workspace) if workspace.state.exists() or _refs(workspace) else []


def _refs(workspace: Workspace) -> list[str]:
    """Lists our refs, less the branches that the operator has checked out."""
    found = refs.under(workspace.git, *_REFS)
    if not found:
        return []
    ours, listed = {path.resolve() for path in workspace.worktrees.ours()}, workspace.worktrees.listing()
    theirs = {f"refs/heads/{branch}" for path, branch in listed.items() if path not in ours and path.exists()}
    return [ref for ref in found if ref not in theirs]


def _own_config(workspace: Workspace) -> list[Path]:
    """Returns forge.toml if it is untracked. A committed one is the project's, and stays."""
    file = workspace.root / FILE
    return [file] if file.exists() and not listing.tracked(workspace.git, FILE) else []


def _save(workspace: Workspace) -> Path:
    stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    saved = state_folder() / "uninstalled" / f"{workspace.root.name}-{stamp}-{os.getpid()}"
    saved.parent.mkdir(parents=True, exist_ok=True)
    workspace.store.checkpoint()
    state, disposable = os.fspath(workspace.state), shutil.ignore_patterns(*_DISPOSABLE, cleaning.RESCUED)
    shutil.copytree(
        state, saved, symlinks=True, ignore=lambda at, names: disposable(at, names) if at == state else ()
    )
    if (rescued := workspace.state / cleaning.RESCUED).exists():
        shutil.move(rescued, saved)
    for seat in workspace.store.seats.all():
        private = repository_of(workspace.location).role_folder(Path(seat.worktree))
        save_records(private, saved / "transcripts" / seat.name)
    if names := _refs(workspace):
        creating.write_bundle(workspace.git, saved / "work.bundle", names)
    return saved


def _unexclude(file: Path) -> None:
    if not file.exists():
        return
    lines, marker = file.read_bytes().splitlines(keepends=True), f"{MARKER}\n".encode()
    kept = [line for before, line in zip((b"", *lines), lines, strict=False) if marker not in (before, line)]
    # A new file, because a copy of the repository may share this one through a hard link.
    write_atomically(file.resolve(), b"".join(kept))


def _remove_empty_folders(workspace: Workspace) -> None:
    common = workspace.location.common_dir
    tops = [common / top for top in ("refs/heads/forge", "logs/refs/heads/forge", "refs/forge")]
    for keeper in (path for top in tops for path in top.rglob("keep.lock")):
        keeper.unlink()
    for folder in (*sorted((path for top in tops for path in top.rglob("*")), reverse=True), *tops):
        with contextlib.suppress(OSError):
            folder.rmdir()
    with contextlib.suppress(OSError):
        workspace.location.worktrees.rmdir()
