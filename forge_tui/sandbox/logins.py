"""An agent CLI's own folder: its login and records pass through, and what it would execute stays as it is."""

import contextlib
import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from forge_tui.mail.folder import Folder, Unreadable
from forge_tui.sandbox.view import Kind, View

# The operator's own, unconfined runs of the CLI execute or obey these.
_SETTINGS = """
    settings*.json *config.toml hooks.json mcp-config.json .env *.md *.sh *.py *.js
    hooks plugins commands agents skills rules prompts extensions policies output-styles local bin packages
"""
_LONGEST_NAME = 200
_LARGEST_STATE = 64 << 20


@dataclass(frozen=True)
class Habits:
    private: tuple[str, ...] = ()
    """Folders in its own that must not be shared: scripts that it sources, sockets, files named by a pid."""
    by_worktree: str = ""
    """The folder that holds one of transcripts for each working directory."""
    reads: tuple[str, ...] = ()
    state: str = ""
    """A JSON file in the home folder that it replaces often, and that can name programs."""


_HABITS = {
    "~/.claude": Habits(
        ("sessions", "shell-snapshots", "session-env", "ide"), "projects", (), ".claude.json"
    ),
    "~/.codex": Habits(
        ("shell_snapshots", "tmp", "app-server-control", "app-server-daemon"), reads=(".agents",)
    ),
    "~/.local/share/opencode": Habits(reads=(".config/opencode",)),
}


@dataclass(frozen=True)
class Login:
    folders: Sequence[Path]
    """Where the CLI keeps its login and its records."""
    usual: str
    """Its folder when no variable moves it, which tells the CLI whatever its backend is called."""

    def show(self, view: View, worktree: Path, private_home: Path) -> None:
        habits = _HABITS.get(self.usual, Habits())
        for folder in self.folders:
            with contextlib.suppress(OSError):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if real := view.show(folder, Kind.WRITE):
                view.untrusted.add(real)
                _protect(view, real, habits, worktree)
        for name in habits.reads:
            view.show(view.home / name)
        if habits.state:
            _renew(view.home / habits.state, Folder(private_home))


def _protect(view: View, folder: Path, habits: Habits, worktree: Path) -> None:
    for path in (path for pattern in _SETTINGS.split() for path in folder.glob(pattern)):
        # A dotfile manager links to a file of the same name. A role could link to any file.
        real = Path(os.path.realpath(path))
        if real.name == path.name:
            view.show(real)
    for name in habits.private:
        if _made(folder / name):
            view.place(Kind.EMPTY, folder / name)
    own = re.sub(r"[^A-Za-z0-9]", "-", str(worktree))
    transcripts = folder / habits.by_worktree
    if habits.by_worktree and len(own) <= _LONGEST_NAME and _made(transcripts) and _made(transcripts / own):
        view.place(Kind.EMPTY, transcripts)
        view.place(Kind.WRITE, transcripts / own)


def _made(folder: Path) -> bool:
    with contextlib.suppress(OSError):
        folder.mkdir(mode=0o700)
    return folder.is_dir() and not folder.is_symlink()


def _renew(original: Path, home: Folder) -> None:
    """The role's copy follows the operator's, and keeps what was accepted in its pane."""
    try:
        state = json.loads(original.read_bytes())
    except (OSError, ValueError):
        return
    with contextlib.suppress(OSError, ValueError, RecursionError, Unreadable):
        state = _merged(json.loads(home.read(original.name, _LARGEST_STATE)[0]), state)
    with contextlib.suppress(IsADirectoryError):
        home.write(original.name, json.dumps(state))


def _merged(own: Any, theirs: Any) -> Any:
    if isinstance(own, dict) and isinstance(theirs, dict):
        return own | {key: _merged(own.get(key), value) for key, value in theirs.items()}
    return theirs or own or theirs
