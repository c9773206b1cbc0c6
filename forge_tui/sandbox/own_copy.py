"""A role's copy of a settings file that its CLI must be able to write, and that can name programs."""

import contextlib
import json
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from forge_tui.mail.folder import Folder, Unreadable

_LARGEST = 64 << 20


def renew(original: Path, folder: Folder, accepted: Sequence[str]) -> None:
    """The copy follows the operator's file, but keeps what was accepted in the role's pane."""
    import tomlkit

    is_toml = original.suffix == ".toml"
    try:
        text = original.read_text()
    except (OSError, ValueError):
        return
    with contextlib.suppress(OSError, ValueError, TypeError, RecursionError, Unreadable):
        own, theirs = (
            tomllib.loads(each) if is_toml else json.loads(each)
            for each in (folder.read(original.name, _LARGEST)[0].decode(), text)
        )
        theirs |= {key: _merged(own[key], theirs.get(key)) for key in accepted if key in own}
        text = tomlkit.dumps(theirs) if is_toml else json.dumps(theirs)
    with contextlib.suppress(IsADirectoryError):
        folder.write(original.name, text)


def _merged(own: Any, theirs: Any) -> Any:
    if isinstance(own, dict) and isinstance(theirs, dict):
        return own | {key: _merged(own.get(key), value) for key, value in theirs.items()}
    return theirs if theirs or own is None else own
