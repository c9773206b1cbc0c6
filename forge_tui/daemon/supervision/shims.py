"""The helper commands on a role's PATH."""

import shlex
import sys
from pathlib import Path

import forge_tui
from forge_tui.files import write_atomically

NAMES = {
    "forge-agent": "",
    "ready_for_next.sh": "next",
    "swarm_handoff.sh": "draft",
    "done_with_current.sh": "done",
}


def helper_line() -> str:
    """A shell line that runs the helper. Skipping `site` halves its start-up time."""
    home = str(Path(forge_tui.__file__).resolve().parent.parent)
    code = f"import sys; sys.path.append({home!r}); from forge_tui.helper.main import main; main()"
    return shlex.join([sys.executable, "-I", "-S", "-c", code])


def install(folder: Path) -> None:
    for name, verb in NAMES.items():
        write_atomically(folder / name, f'#!/bin/sh\nexec {helper_line()} {verb} "$@"\n', 0o755)
