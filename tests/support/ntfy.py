"""A real ntfy server on loopback, and a phone that acts as its app does. Mark the test `real_hosts`."""

import json
import os
import socket
import subprocess

import httpx
import pytest

from tests.support.gitea import host_program
from tests.support.waiting import wait_for

TOPIC = "forge-topic-k2v9d8x3"
TOKEN = "tk_" + "7" * 29
HASH = "$2a$10$" + "a" * 53
"""No password has it, since the tests use the token."""


class Ntfy:
    """Nobody may read without the token. Everyone may write to the buttons' topic, and only there."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.url = f"http://127.0.0.1:{probe.getsockname()[1]}"
        self.client = httpx.Client(timeout=30, trust_env=False)
        self._folder, self._process = folder, None
        self._signed_in = {"Authorization": f"Bearer {TOKEN}"}

    def start(self, *, open_buttons=True):
        settings = {
            "listen-http": self.url.removeprefix("http://"),
            "cache-file": str(self._folder / "cache.db"),
            "auth-file": str(self._folder / "auth.db"),
            "auth-default-access": "deny-all",
            "auth-users": [f"operator:{HASH}:admin"],
            "auth-tokens": [f"operator:{TOKEN}"],
            "auth-access": [f"everyone:{TOPIC}-answers:write-only"] if open_buttons else [],
            "keepalive-interval": "5s",
            "visitor-request-limit-burst": 100_000,
        }
        (self._folder / "server.yml").write_text(json.dumps(settings))
        argv = [host_program("ntfy"), "serve", "--config", self._folder / "server.yml"]
        with (self._folder / "log").open("ab") as log:
            self._process = subprocess.Popen(argv, env={"PATH": os.defpath}, stdout=log, stderr=log)
        wait_for(self._is_up, lambda: f"ntfy to start\n{(self._folder / 'log').read_text()}")
        return self

    def _is_up(self):
        try:
            return self.client.get(f"{self.url}/v1/health").is_success
        except httpx.TransportError:
            return False

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def notices(self):
        """What the app shows from forge-tui."""
        reply = self.client.get(f"{self.url}/{TOPIC}/json?poll=1", headers=self._signed_in)
        messages = map(json.loads, reply.raise_for_status().content.splitlines())
        return [it for it in messages if "title" in it]

    def notice(self, words):
        def shown():
            return next((it for it in self.notices() if words in f"{it['title']}\n{it['message']}"), None)

        return wait_for(shown, lambda: f"a notice with {words!r} among {self.notices()}")

    def press(self, notice, label):
        """The app sends what the button holds, and never its own login."""
        button = next(it for it in notice["actions"] if it["label"] == label)
        options = {"content": button["body"], "headers": button.get("headers")}
        self.client.request(button["method"], button["url"], **options).raise_for_status()

    def reply(self, notice, text):
        """Copies the code, pastes it into the message bar, and types on."""
        code = next(it["value"] for it in notice["actions"] if it["action"] == "copy")
        self.client.post(
            f"{self.url}/{TOPIC}", content=code + text, headers=self._signed_in
        ).raise_for_status()


@pytest.fixture
def ntfy(tmp_path_factory):
    server = Ntfy(tmp_path_factory.mktemp("ntfy"))
    try:
        yield server.start()
    finally:
        server.kill()
        server.client.close()
