"""An agent CLI's own folder: its login and records pass through, and what it would execute stays as it is."""

import contextlib
import hashlib
import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from forge_tui.mail.folder import Folder
from forge_tui.sandbox.own_copy import renew
from forge_tui.sandbox.view import Kind, View

# The operator's own, unconfined runs of the CLI execute or obey these.
_SETTINGS = """
    settings*.json *.toml hooks.json mcp-config.json .env *.md *.sh *.py *.js
    hooks plugins commands agents skills rules prompts extensions policies output-styles local bin packages
"""
_CLAUDE_ACCEPTS = ("projects", "customApiKeyResponses", "hasCompletedOnboarding", "theme")
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Login:
    folder: Path | None
    """Where the CLI keeps its login and its records."""
    usual: str
    """That folder when no variable moves it, which tells the CLI whatever its backend is called."""
    records: Sequence[Path]
    """Other folders in which the daemon looks for its records."""

    def show(self, view: View, worktree: Path, private: Path) -> None:
        """`private` is the role's own folder, which holds its `home`."""
        for folder in self.records:
            _share(view, folder)
        if self.folder is None:
            return
        if self.usual == "~/.codex":
            _codex(view, self.folder, worktree, private / "codex")
        elif real := _share(view, self.folder):
            _show_settings(view, real)
            if self.usual == "~/.claude":
                _claude(view, real, worktree, private / "home")
            elif self.usual == "~/.local/share/opencode":
                _opencode(view)


def _share(view: View, folder: Path) -> Path | None:
    _made(folder)
    if real := view.show(folder, Kind.WRITE):
        view.untrusted.add(real)
    return real


def _show_settings(view: View, folder: Path, but: str = "") -> None:
    for path in (path for pattern in _SETTINGS.split() for path in folder.glob(pattern) if path.name != but):
        # A dotfile manager links to a file of the same name. A role could link to any file.
        real = Path(os.path.realpath(path))
        if not view.show(path) and real.name == path.name:
            view.show(real)


def _claude(view: View, folder: Path, worktree: Path, home: Path) -> None:
    """It may renew its login by renaming, which only a shared folder allows."""
    # Files named by a pid, scripts that it sources, and the keys of an editor's socket.
    for name in ("sessions", "shell-snapshots", "session-env", "ide"):
        if _made(folder / name):
            view.place(Kind.EMPTY, folder / name)
    own = folder / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(worktree))
    if len(own.name) <= _LONGEST_NAME and _made(own.parent) and _made(own):
        view.place(Kind.EMPTY, own.parent)
        view.place(Kind.WRITE, own)
    renew(view.home / ".claude.json", Folder(home), _CLAUDE_ACCEPTS)


def _codex(view: View, named: Path, worktree: Path, own: Path) -> None:
    """It does not start until it has saved its trust in config.toml, so it gets a folder of its own."""
    _made(named)
    folder = view.follow(named)
    if folder is None or not _made(own):
        return
    view.place(Kind.WRITE, folder, own)
    _show_settings(view, folder, but="config.toml")
    renew(folder / "config.toml", Folder(own), ("projects", "notice"))
    view.show(view.home / ".agents")
    for name in ("auth.json", ".credentials.json"):
        view.show(folder / name, Kind.WRITE)
    # It files transcripts by date. A role's years are folders of its own, where the daemon finds them too.
    mark, now = f"forge-{hashlib.sha256(os.fsencode(worktree)).hexdigest()[:12]}-", time.localtime().tm_year
    for year in (now, now + 1):
        _made(folder / "sessions" / f"{mark}{year}")
    for kept in (folder / "sessions").glob(f"{mark}*"):
        view.place(Kind.WRITE, folder / "sessions" / kept.name.removeprefix(mark), kept)


def _opencode(view: View) -> None:
    """It installs packages beside its config at each start, so only the user's own entries are shown."""
    for entry in (Path(os.environ.get("XDG_CONFIG_HOME") or view.home / ".config") / "opencode").glob("*"):
        if not entry.name.startswith(("node_modules", "package", "bun.lock", ".gitignore")):
            view.show(entry)


def _made(folder: Path) -> bool:
    with contextlib.suppress(OSError):
        folder.mkdir(mode=0o700, parents=True)
    return folder.is_dir() and not folder.is_symlink()
