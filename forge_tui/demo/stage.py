"""Builds the demo's scratch project, plays it without a cockpit, and removes it afterwards."""

import contextlib
import json
import os
import shlex
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from forge_tui.commands import alerts, gates, log, overview, swarm, tasks
from forge_tui.daemon.loop import Daemon
from forge_tui.demo.script import PROJECT, SIDE_TASKS, TASK
from forge_tui.engine import trust
from forge_tui.engine.daemon_lock import Mode
from forge_tui.engine.preflight import preflight
from forge_tui.engine.settings import load_settings
from forge_tui.engine.workspace import Workspace
from forge_tui.files import write_atomically
from forge_tui.pipeline import facts
from forge_tui.pipeline.task import Phase
from forge_tui.repo import creating
from forge_tui.repo import settings as git_settings
from forge_tui.repo.git import Git

_CONFIG = """\
format = 1
pack = "four-pack"
agent = "scripted"
land = "squash"
nice = 0

[roles.coder]
count = 2

[agents.scripted]
command = {command}
idle = '^>$'
interrupt_keys = ["C-c"]
# The second is a typed line that has wrapped.
working = ['^✻ working…', '^> \\S.*\\n']
usage.file = ".usage.jsonl"

[prices.models.scripted]
input = 3
output = 15

[checks.tests]
run = {tests}

[checks.coverage]
run = {coverage}
report = "coverage.lcov"

[checks.mutation]
run = {tests}
min = 100
"""
_IDENTITY = {
    "user.name": "forge-tui demo",
    "user.email": "demo@forge-tui.invalid",
    "commit.gpgSign": "false",
    "core.hooksPath": "no-hooks",
}
_PATIENCE = 300.0
PACE = 0.7
"""The pace at which the demo takes about a minute."""


@contextlib.contextmanager
def scratch_project(pace: float) -> Iterator[Workspace]:
    """Yields a repository with its tasks queued. `pace` is the agents' shortest pause, in seconds."""
    scratch = tempfile.TemporaryDirectory(prefix="forge-demo-", ignore_cleanup_errors=True)
    with scratch as folder, _own_python_first():
        workspace = _build(Path(folder, "shop"), pace)
        try:
            preflight(workspace)
            tasks.add(workspace, *TASK)
            for name, text in SIDE_TASKS:
                tasks.add(workspace, name, text, pack="solo")
            yield workspace
        finally:
            swarm.stop(workspace)


@contextlib.contextmanager
def _own_python_first() -> Iterator[None]:
    """Lets the checks call this Python, which has coverage.py, by its short name. Their logs are on show."""
    path = os.environ.get("PATH", os.defpath)
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{path}"
    try:
        yield
    finally:
        os.environ["PATH"] = path


def _build(root: Path, pace: float) -> Workspace:
    command = json.dumps([sys.executable, "-P", "-m", "forge_tui.demo.agent", str(pace)], ensure_ascii=False)
    python = f"{shlex.quote(Path(sys.executable).name)} -B -m"
    lines = {
        "tests": f"{python} unittest",
        "coverage": f"{python} coverage run -m unittest && {python} coverage lcov",
    }
    config = _CONFIG.format(
        command=command, **{key: json.dumps(it, ensure_ascii=False) for key, it in lines.items()}
    )
    for name, text in {**PROJECT, "forge.toml": config}.items():
        write_atomically(root / name, text)
    git = Git(root)
    creating.init(root, "main")
    for key, value in _IDENTITY.items():
        git_settings.set_value(git, key, value)
    creating.commit(git, "Open the shop", ".")
    workspace = Workspace.find(root)
    trust.accept(workspace, trust.config_commands(load_settings(workspace.root)))
    return workspace


def play_headless(workspace: Workspace, show: Callable[[log.Event], None]) -> bool:
    """Approve the plan and show each event. True only if every task has landed."""
    seq, deadline = 0, time.monotonic() + _PATIENCE
    daemon = Daemon(workspace, preflight(workspace), Mode.FOREGROUND)
    thread = threading.Thread(target=daemon.run, daemon=True)
    thread.start()
    try:
        while True:
            played = [view.task for view in overview.every_task(workspace)]
            pending = [view.gate for view in overview.pending_gates(workspace)]
            stalled = alerts.listing(workspace) or any(gate.kind != "plan" for gate in pending)
            for event in log.after(workspace, seq):
                show(event)
                seq = event.seq
            if (
                not any(task.live for task in played)
                or stalled
                or not thread.is_alive()
                or time.monotonic() > deadline
            ):
                break
            for gate in pending:
                gates.approve(workspace, gate.id, comment="approved by the demo itself")
            time.sleep(0.05)
    finally:
        daemon.end()
        thread.join()
    return all(task.phase is Phase.DONE and facts.LANDED.of(task) for task in played)
