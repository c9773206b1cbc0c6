"""A real Gitea on loopback. Import the fixtures `gitea_server` and `gitea`; mark the test `real_hosts`.

`gitea(checkout)` creates a repository, makes it the checkout's `origin`, pushes `main` and sets the
environment. What it returns acts as the other people on the host, with the verbs of `MockRepository`.
"""

import itertools
import os
import socket
import subprocess

import httpx
import pytest

from tests.conftest import TOOLS
from tests.support.repos import git
from tests.support.waiting import wait_for

PASSWORD = "throw-away-password"
CONFIG = """
RUN_MODE = prod
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
LOCAL_ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
; Small pages, so that a handful of items spans several.
MAX_RESPONSE_ITEMS = 3
[ui]
; Pages then show names that users choose, which must not pass for logins.
DEFAULT_SHOW_FULL_NAME = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[queue]
TYPE = channel
[log]
LEVEL = Warn
"""


def host_program(name):
    path = TOOLS / "hosts" / "bin" / name
    if not path.exists():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"{name} is not installed: run .ci/install-hosts")
    return path


class GiteaServer:
    def __init__(self, folder):
        program = host_program("gitea")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url, self.folder, self.tokens = f"http://127.0.0.1:{port}", folder, {}
        self.client = httpx.Client(timeout=60, trust_env=False)
        self.names = (f"shop{n}" for n in itertools.count(1))
        (folder / "app.ini").write_text(CONFIG.format(port=port))
        self._argv = [program, "--work-path", folder, "--config", folder / "app.ini"]
        self._env = {"HOME": str(folder), "PATH": f"{program.parent}{os.pathsep}{os.defpath}", "USER": "git"}

    def start(self):
        self._run("migrate")
        for user in ("operator", "reviewer"):
            account = ("--username", user, "--password", PASSWORD, "--email", f"{user}@example.com")
            self._run("admin", "user", "create", *account, "--must-change-password=false")
        # The operator's token has just the scopes that the product asks for.
        for key, user, scopes in (
            ("product", "operator", "write:repository,read:issue,read:user"),
            ("triggers", "operator", "write:repository,write:issue,read:user"),
            ("operator", "operator", "all"),
            ("reviewer", "reviewer", "all"),
        ):
            token = ("--username", user, "--token-name", key, "--scopes", scopes, "--raw")
            self.tokens[key] = self._run("admin", "user", "generate-access-token", *token).split()[-1]
        with (self.folder / "web.log").open("wb") as log:
            self.process = subprocess.Popen(
                [*self._argv, "web"], env=self._env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def _run(self, *args):
        done = subprocess.run(
            [*self._argv, *args], env=self._env, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def ready(self):
        assert self.process.poll() is None, (self.folder / "web.log").read_text()
        try:
            return self.request("GET", "user").is_success
        except httpx.TransportError:
            return False

    def request(self, method, path, body=None, user="operator"):
        headers = {"Authorization": f"token {self.tokens[user]}"}
        url = f"{self.url}/api/v1/{path}"
        return self.client.request(method, url, json=body, headers=headers)

    def api(self, method, path, body=None, user="operator"):
        response = self.request(method, path, body, user)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None


class GiteaRepository:
    config = '[hosting]\nkind = "gitea"\npoll_seconds = 0.2\n'

    def __init__(self, server, checkout):
        self.server, self.name = server, f"operator/{next(server.names)}"
        self.token = server.tokens["product"]
        self.env = {"GITEA_TOKEN": self.token, "GITEA_URL": server.url}
        self.clone_url = f"{server.url}/{self.name}.git".replace("://", f"://operator:{PASSWORD}@")
        server.api("POST", "user/repos", {"name": self.name.partition("/")[2], "private": True})
        self.api("PUT", "collaborators/reviewer", {"permission": "write"})
        git(checkout, "remote", "add", "origin", self.clone_url)
        git(checkout, "push", "-q", "origin", "main")
        wait_for(lambda: not server.api("GET", f"repos/{self.name}")["empty"], "Gitea to see the push")

    def api(self, method, path, body=None, user="operator"):
        return self.server.api(method, f"repos/{self.name}/{path}", body, user)

    def pulls(self):
        """Every pull request as the host's JSON, oldest first."""
        pages = (self.api("GET", f"pulls?state=all&page={page}&limit=3") for page in itertools.count(1))
        return sorted(itertools.chain(*itertools.takewhile(bool, pages)), key=lambda row: row["number"])

    def open_issue(self, title, body):
        return self.api("POST", "issues", {"title": title, "body": body}, "reviewer")["number"]

    def label(self, number, name, user="operator", on=True):
        known = {row["name"]: row for row in self.api("GET", "labels")}
        label = (known.get(name) or self.api("POST", "labels", {"name": name, "color": "#112233"}))["id"]
        if on:
            self.api("POST", f"issues/{number}/labels", {"labels": [label]}, user)
        else:
            self.api("DELETE", f"issues/{number}/labels/{label}", user=user)

    def edit(self, number, user="reviewer", **fields):
        self.api("PATCH", f"issues/{number}", fields, user)

    def comments(self, number):
        return [row["body"] for row in self.api("GET", f"issues/{number}/comments")]

    def open_pull(self, branch, title="Their change"):
        return self.api("POST", "pulls", {"head": branch, "base": "main", "title": title}, "reviewer")[
            "number"
        ]

    def comment(self, number, text):
        self.api("POST", f"issues/{number}/comments", {"body": text}, "reviewer")

    def review(self, number, text, verdict="comment", lines=(), user="reviewer"):
        """`verdict` is comment, approve, reject or pending; `lines` holds (path, line, text)."""
        event = {"approve": "APPROVED", "reject": "REQUEST_CHANGES"}.get(verdict, verdict.upper())
        comments = [{"path": path, "new_position": line, "body": body} for path, line, body in lines]
        self.api(
            "POST", f"pulls/{number}/reviews", {"event": event, "body": text, "comments": comments}, user
        )

    def reviews(self, number):
        return [row["body"] for row in self.api("GET", f"pulls/{number}/reviews")]

    def set_status(self, commit, name, state, description=""):
        self.api("POST", f"statuses/{commit}", {"context": name, "state": state, "description": description})

    def protect(self, branch):
        self.api("POST", "branch_protections", {"rule_name": branch, "enable_push": False})

    def close(self, number):
        self.api("PATCH", f"pulls/{number}", {"state": "closed"})

    def reopen(self, number):
        self.api("PATCH", f"pulls/{number}", {"state": "open"})

    def merge(self, number, *, squash=False):
        path, body = f"repos/{self.name}/pulls/{number}/merge", {"Do": "squash" if squash else "merge"}
        # Gitea refuses until it has checked for conflicts in the background.
        wait_for(lambda: self.server.request("POST", path, body).is_success, f"Gitea to merge #{number}")


@pytest.fixture(scope="session")
def gitea_server(tmp_path_factory):
    server = GiteaServer(tmp_path_factory.mktemp("gitea"))
    server.start()
    try:
        wait_for(server.ready, "Gitea to start", timeout=120)
        yield server
    finally:
        server.client.close()
        server.process.kill()
        server.process.wait(30)


@pytest.fixture
def gitea(gitea_server, monkeypatch):
    def create(checkout):
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        repository = GiteaRepository(gitea_server, checkout)
        for name, value in repository.env.items():
            monkeypatch.setenv(name, value)
        return repository

    return create
