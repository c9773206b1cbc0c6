import os
import tempfile
from pathlib import Path

import pytest

from forge_tui.commands import swarm as swarm_commands
from forge_tui.engine.workspace import Workspace
from tests.cockpit.every_key.driver import Driver

_PROGRAMS = {
    "editor": 'echo "From my editor" >> "$1"',
    "shell xdg-open open": "exit 0",
    "gh ssh": "exit 1",
    "agy claude codex copilot gemini grok opencode": "[ -t 0 ] && exec cat",
}


@pytest.fixture
def harmless(tmp_path, monkeypatch):
    """Stand-ins for every program that a key can start."""
    (folder := tmp_path / "bin").mkdir()
    for names, script in _PROGRAMS.items():
        for name in names.split():
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    for name, program in (("VISUAL", "editor"), ("BROWSER", "open"), ("SHELL", "shell")):
        monkeypatch.setenv(name, str(folder / program))
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")


@pytest.fixture
def driver(request, harmless, swarm):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        it = Driver(Path(folder), getattr(request, "param", (120, 35)))
        yield it
        it.close()
        for workspace in map(Workspace.find, set(it.roots)):
            if workspace.state.exists():
                swarm_commands.stop(workspace)
