"""A real tmux server on a private socket, and small programs to run in it."""

import os
import sys
import tempfile
from pathlib import Path

import pytest

from forge_tui.process import Command
from forge_tui.tmux.client import Client
from forge_tui.tmux.server import Server
from tests.support.waiting import wait_for

ROOT = Path(__file__).resolve().parents[3]
RECORDER = """
import os, sys, tty
tty.setraw(0)
with open(sys.argv[1], "wb", 0) as log:
    os.write(1, b"\\x1b[?2004h" + sys.argv[2].encode() + b"ready")
    while data := os.read(0, 65536):
        log.write(data)
"""


class Rig:
    def __init__(self, socket, folder):
        self.server, self.folder, self._client = Server(socket), folder, None

    @property
    def client(self):
        if not (self._client and self._client.alive):
            self._client = Client(self.server)
        return self._client

    def run(self, name, *argv, **env):
        env = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "PYTHONPATH": str(ROOT), **env}
        return self.server.launch(name, Command(tuple(map(str, argv)), self.folder, env), self.folder)

    def sh(self, name, script):
        return self.run(name, "sh", "-c", script)

    def record(self, name, modes=""):
        """Start a program that keeps every byte it is sent; returns a function that reads them."""
        log = self.folder / f"{name}.bytes"
        self.run(name, sys.executable, "-I", "-S", "-c", RECORDER, log, modes)
        self.sees(name, "ready")
        return log.read_bytes

    def pane(self, name):
        return self.client.panes()[name]

    def text(self, name):
        return "\n".join(self.client.capture(self.pane(name).id))

    def sees(self, name, words):
        wait_for(lambda: words in self.text(name), lambda: f"{words!r} in:\n{self.text(name)}")


def _rig(folder):
    # tmp_path is too long for a socket.
    with tempfile.TemporaryDirectory(dir="/tmp", prefix="forge-test-") as short:
        made = Rig(Path(short, "s"), folder)
        yield made
        made.server.stop()


@pytest.fixture
def rig(tmp_path):
    yield from _rig(tmp_path)


@pytest.fixture
def outer(tmp_path):
    """A second server, standing for the user's own tmux."""
    yield from _rig(tmp_path)
