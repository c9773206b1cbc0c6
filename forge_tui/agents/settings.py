"""Per-launch settings files: in the role's folder, or untracked in its worktree. Never elsewhere."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from forge_tui import process
from forge_tui.errors import ConfigError
from forge_tui.files import write_atomically


def write_settings(files: Mapping[str, Any], folder: Path, worktree: Path) -> tuple[str, ...]:
    """Write each file, named relative to `folder`, and return those that lie in the worktree."""
    in_worktree = []
    for name, content in files.items():
        path = Path(os.path.normpath(folder / name))
        if path.is_relative_to(folder):
            write_atomically(path, _render(path, content))
        elif not path.is_relative_to(worktree):
            raise ConfigError(f"{name}: a backend may write only in the role's folder or in its worktree.")
        elif _is_free(path, folder, worktree):
            write_atomically(path, _render(path, content))
            write_atomically(_receipt(path, folder, worktree), _render(path, content))
            in_worktree.append(path.relative_to(worktree).as_posix())
    return tuple(in_worktree)


def _render(path: Path, content: Any) -> str:
    if isinstance(content, str):
        return content
    if path.suffix == ".toml":
        import tomlkit

        return tomlkit.dumps(content)
    return json.dumps(content, indent=2) + "\n"


def _receipt(path: Path, folder: Path, worktree: Path) -> Path:
    """A copy of what was written, which tells our file from one of the user's at the next launch."""
    return folder / "written" / path.relative_to(worktree)


def _is_free(path: Path, folder: Path, worktree: Path) -> bool:
    if not path.resolve().is_relative_to(worktree.resolve()):
        return False
    receipt = _receipt(path, folder, worktree)
    if path.exists() and not (
        receipt.is_file() and path.is_file() and receipt.read_bytes() == path.read_bytes()
    ):
        return False
    argv = ("git", "-c", "core.fsmonitor=", "ls-files", "--error-unmatch", "--", str(path))
    return process.run(process.Command(argv, worktree, {"PATH": os.environ["PATH"]}), timeout=30).code != 0
