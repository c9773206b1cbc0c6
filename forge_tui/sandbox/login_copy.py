"""Keeps a role's copy of a login in step with the operator's, for a file that cannot be shared as it is.

A CLI's new tokens end the old ones, so a renewal must reach everybody. Nothing else of a copy goes back.
"""

import contextlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from forge_tui.files import write_atomically
from forge_tui.locks import locked
from forge_tui.repo import nofollow

FORMAT = 1
_RECORD = "login.json"
_LARGEST = 1 << 20
_RENEWED = frozenset({"accessToken", "refreshToken", "expiresAt", "access", "refresh", "expires"})


@dataclass(frozen=True)
class LoginCopy:
    original: Path
    folder: Path
    """The role's own folder for the CLI. Its record lies beside it, where the role cannot write."""

    def update(self) -> None:
        """Pass on a renewal from either side. After the first call, `keep_in_step` knows of this copy."""
        with locked(self.folder.parents[2] / "logins.lock"):
            given, theirs, own = _read_record(self._record).get("given"), self._theirs(), self._own()
            if theirs and own and own != given and (renewed := _with_renewals(theirs, given, own)):
                write_atomically(self.original.resolve(), renewed, 0o600)
                theirs = renewed
            # With no login of the operator's, one that was made in the pane stays.
            if theirs == given and own is not None:
                return
            if theirs is not None:
                nofollow.write(self.folder, self.original.name, theirs.encode(), 0o600)
            elif given is not None:
                nofollow.remove(self.folder, self.original.name)
            record = {"format": FORMAT, "original": str(self.original), "given": theirs}
            if record != _read_record(self._record):
                write_atomically(self._record, json.dumps(record), 0o600)

    @property
    def _record(self) -> Path:
        return self.folder.with_name(f"{self.folder.name}-{_RECORD}")

    def _theirs(self) -> str | None:
        try:
            return self.original.read_text(errors="replace")
        except FileNotFoundError:
            return None

    def _own(self) -> str | None:
        name = self.original.name
        with contextlib.suppress(OSError, nofollow.Planted), nofollow.reader(self.folder, name) as file:
            return file.read(_LARGEST).decode(errors="replace")
        return None


def keep_in_step(private_folders: Iterable[Path]) -> None:
    """Pass on renewals between the operator and these roles. One from a role reaches the others next time."""
    for record in (record for folder in private_folders for record in folder.glob(f"*-{_RECORD}")):
        if original := _read_record(record).get("original"):
            # A role can put a folder in the place of its own copy, and then goes without.
            with contextlib.suppress(IsADirectoryError, PermissionError, FileNotFoundError):
                LoginCopy(Path(original), record.with_name(record.name.removesuffix(f"-{_RECORD}"))).update()


def _read_record(path: Path) -> dict[str, Any]:
    with contextlib.suppress(OSError, ValueError):
        if (record := json.loads(path.read_bytes()))["format"] == FORMAT:
            return dict(record)
    return {}


def _with_renewals(theirs: str, given: str | None, own: str) -> str | None:
    """The operator's login with the tokens that the role has renewed, or None if there are none."""
    with contextlib.suppress(ValueError, RecursionError):
        before = json.loads(theirs)
        if (after := _merged(before, json.loads(given or ""), json.loads(own))) != before:
            return json.dumps(after)
    return None


def _merged(theirs: Any, given: Any, own: Any, key: str = "") -> Any:
    """Take a token that the operator has, and has not renewed meanwhile. An emptied one is no renewal."""
    if all(isinstance(each, dict) for each in (theirs, given, own)):
        return {name: _merged(value, given.get(name), own.get(name), name) for name, value in theirs.items()}
    is_token = key in _RENEWED and isinstance(own, str | int) and type(own) is type(theirs)
    return own if is_token and own and theirs == given else theirs
