import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

TOOLS = Path(__file__).resolve().parent.parent / ".tools"
STORIES = Path(__file__).parent / "stories"
SLOW = (
    *("stories/confinement/", "stories/forge/", "stories/shipping/", "stories/swarmforge/"),
    *("stories/test_cleaning.py", "stories/test_results.py", "stories/test_batches.py"),
    *("stories/test_enforcement.py", "stories/test_wait.py", "stories/test_worktrees.py"),
    *("cockpit/forge/", "cockpit/library/", "cockpit/pack_editor/", "cockpit/task_page/"),
)
"""Whole suites that run under `make test-slow`, which keeps `make test` under five minutes on two cores."""


@pytest.fixture(scope="session")
def stand_ins(tmp_path_factory):
    """Programs that do nothing, so that no test takes the machine's real sleep inhibitor or clipboard."""
    folder = tmp_path_factory.mktemp("stand-ins")
    for name in ("caffeinate", "pbcopy"):
        (folder / name).write_text("#!/bin/sh\nexec cat\n")
        (folder / name).chmod(0o755)
    return folder


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch, stand_ins):
    """A throw-away home with a git identity, so that no test reads or writes the user's own."""
    folder = tmp_path_factory.mktemp("home")
    (folder / ".gitconfig").write_text("[user]\nname = Operator\nemail = operator@example.com\n")
    for name in list(os.environ):
        if name.startswith(("GIT_", "XDG_", "FORGE_", "SWARMFORGE_", "TMUX", "GH_", "GITHUB_", "ANTHROPIC_")):
            monkeypatch.delenv(name)
    for name in ("NO_COLOR", "FORCE_COLOR", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    path = (stand_ins, Path(sys.executable).parent, os.environ["PATH"])
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, path)))
    return folder


@pytest.fixture
def swarm(request, tmp_path):
    """In a story it is confined, as a user's is, unless the test is marked `unconfined(reason=...)`."""
    from tests.support.swarm import Swarm

    opt_out = request.node.get_closest_marker("unconfined")
    assert opt_out is None or opt_out.kwargs.get("reason"), "say why this test cannot run confined"
    it = Swarm(tmp_path, confined=opt_out is None and request.path.is_relative_to(STORIES))
    yield it
    it.close()


def pytest_configure(config):
    config.addinivalue_line("markers", "unconfined(reason): its swarm runs without the sandbox")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.relative_to(Path(__file__).parent).as_posix().startswith(SLOW):
            item.add_marker(pytest.mark.slow)
