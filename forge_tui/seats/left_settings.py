"""Moves the agent settings that a confined role left uncommitted out of its worktree.

The operator's CLI trusts a worktree as it does the repository, and no gate has seen these files.
"""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from forge_tui.engine.workspace import Workspace, has_worktree
from forge_tui.pipeline.agent_settings import is_agent_setting
from forge_tui.pipeline.handoff import listed
from forge_tui.pipeline.seat import Seat
from forge_tui.repo import listing, nofollow
from forge_tui.repo.git import Git
from forge_tui.repo.guard import guard_of
from forge_tui.repo.submodules import DISPLACED
from forge_tui.store.audit import DAEMON
from forge_tui.store.audit_kinds import AuditKind


def set_aside(workspace: Workspace, seat: Seat, *, spare_work: bool = False) -> None:
    """With `spare_work`, files that git does not ignore stay, since the role may be about to commit them."""
    worktree = Path(seat.worktree)
    if not (has_worktree(seat) and (guard := guard_of(worktree)) and guard.wrapper):
        return
    names = [*listing.ignored(Git(worktree)), *([] if spare_work else listing.untracked(Git(worktree)))]
    originals = (workspace.root, workspace.role_folder(seat.name) / "written")
    files = dict.fromkeys(file for name in filter(is_agent_setting, names) for file in _files(worktree, name))
    left = [name for name in files if not any(_is_copy(worktree, name, top) for top in originals)]
    if not left:
        return
    kept = f"{DISPLACED}/{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{os.urandom(3).hex()}"
    for name in left:
        with (
            contextlib.suppress(FileNotFoundError, nofollow.Planted),
            nofollow.parent(worktree, name) as (source, leaf),
            nofollow.parent(guard.git_dir, f"{kept}/{name}", make=True) as (target, _),
        ):
            os.rename(leaf, leaf, src_dir_fd=source, dst_dir_fd=target)
    with workspace.store.transaction():
        # `setup` may have made some of them, and runs again.
        workspace.store.seats.change(seat.id, furnished=False)
        text = f"moved {listed(left)} to {guard.git_dir / kept}"
        workspace.store.audit.record(AuditKind.SETTINGS_SET_ASIDE, DAEMON, text, role=seat.name)


def _files(worktree: Path, name: str) -> Iterator[str]:
    """git names a wholly ignored folder once, with a closing slash."""
    found = (worktree / name).rglob("*") if name.endswith("/") else [worktree / name]
    return (str(path.relative_to(worktree)) for path in found if path.is_symlink() or not path.is_dir())


def _is_copy(worktree: Path, name: str, top: Path) -> bool:
    """Whether a file is as the operator has it, or as the launch wrote it."""
    with contextlib.suppress(OSError, nofollow.Planted), nofollow.reader(worktree, name) as file:
        original = (top / name).read_bytes()
        return file.read(len(original) + 1) == original
    return False
