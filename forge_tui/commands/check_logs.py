"""Reads the end of a check's log, with secrets masked."""

from dataclasses import dataclass
from pathlib import Path

from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.masking import mask
from forge_tui.text import clean

_LIMIT = 2_000_000


@dataclass(frozen=True)
class LogEnd:
    path: str
    text: str
    skipped: int
    """How many bytes come before it."""


def check_log(workspace: Workspace, path: str) -> LogEnd:
    """Read the log that a result names. It is a command, so that it runs where the repository is."""
    if not Path(path).resolve().is_relative_to((workspace.state / "logs" / "checks").resolve()):
        raise ForgeError(f"{path} is not a log of this project's checks. Rerun the check.")
    return end_of(Path(path))


def end_of(path: Path) -> LogEnd:
    try:
        with path.open("rb") as file:
            skipped = file.seek(max(0, file.seek(0, 2) - _LIMIT))
            return LogEnd(str(path), mask(clean(file.read(_LIMIT))), skipped)
    except OSError as error:
        raise ForgeError(f"The log {path} cannot be read: {error.strerror}. Rerun the check.") from error
