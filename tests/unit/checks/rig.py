"""A real repository on which checks run as the daemon runs them."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from forge_tui.checks.runner import run_checks
from forge_tui.config.table import Table
from forge_tui.errors import ForgeError
from tests.conftest import TOOLS
from tests.support.repos import commit, git, new_repo

PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q"
UNITTEST = "python -m unittest"
GO_MOD = {"go.mod": "module example.com/shop\n\ngo 1.19\n"}


def need(tool, monkeypatch):
    """Skip without the tool. Go's build cache outlives the throw-away home, or each test would fill it."""
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{TOOLS / 'go/bin'}")
    monkeypatch.setenv("GOCACHE", str(Path(tempfile.gettempdir(), f"forge-tui-go-cache-{os.getuid()}")))
    monkeypatch.setenv("GOPROXY", "off")
    monkeypatch.setenv("GOTOOLCHAIN", "local")
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")


def settings_of(toml):
    return Table.parse(toml, "forge.toml").named("checks")


def places(result):
    return [(finding.file, finding.line, finding.name) for finding in result.findings]


class Rig:
    def __init__(self, folder, files=None):
        self.folder = folder
        self.root = new_repo(folder / "shop", files)
        self.base = None
        self.setup = None
        self.checkouts = []

    @property
    def head(self):
        return git(self.root, "rev-parse", "HEAD")

    def change(self, files):
        """Commit a task's work. The commit before the first change is the base."""
        self.base = self.base or self.head
        commit(self.root, files)
        return self

    @contextlib.contextmanager
    def checkout(self, revision):
        self.checkouts.append(revision)
        path = self.folder / f"scratch-{len(self.checkouts)}"
        git(self.root, "worktree", "add", "-q", "--detach", path, revision)
        try:
            if self.setup:
                done = subprocess.run(["sh", "-c", self.setup], cwd=path, capture_output=True, timeout=200)
                if done.returncode:
                    raise ForgeError(f"set-up failed: {done.stderr.decode()}")
            yield path
        finally:
            git(self.root, "worktree", "remove", "--force", path)

    def run(self, names, settings="", **hooks):
        return run_checks(
            names,
            settings_of(settings) if isinstance(settings, str) else settings,
            commit=self.head,
            base=self.base,
            project_root=self.root,
            checkout=self.checkout,
            cache=self.folder / "cache",
            logs=self.folder / "logs",
            **hooks,
        )

    def check(self, name, **keys):
        return self.run([name], {name: Table(keys)})[0]
