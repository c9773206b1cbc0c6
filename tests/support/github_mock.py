"""GitHub's REST API on loopback, for the real `gh`. Import the fixture `github`; mark `real_hosts`.

`github(checkout)` creates a repository, makes it the checkout's `origin`, pushes `main` and sets the
environment. Put its `config` into forge.toml. `gh` is told that the mock is its proxy for every address, and
the test fails if it asks for any but api.github.localhost.
"""

import contextlib
import hashlib
import itertools
import json
import os
import re
import shlex
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import pytest

from tests.support.gitea import host_program
from tests.support.repos import git

API = "api.github.localhost"
PAGE = 3
"""Small pages, so that a handful of items spans several."""
NOT_FOUND = 404, {"message": "Not Found"}
STATES = {"comment": "COMMENTED", "approve": "APPROVED", "reject": "CHANGES_REQUESTED", "pending": "PENDING"}


def invalid(message):
    return 422, {"message": "Validation Failed", "errors": [{"code": "custom", "message": message}]}


class MockRepository:
    name, token = "operator/shop", "mock-token-0123456789"
    config = (
        f'[hosting]\nkind = "github"\nurl = "http://github.localhost"\nrepository = "{name}"\n'
        "poll_seconds = 0.2\n"
    )

    def __init__(self, folder, checkout):
        self.folder, self.clone_url = folder, str(folder / "shop.git")
        self.requests, self.strays, self.faults, self.protected = [], [], [], set()
        self.lock, self.ended, self._ids = threading.RLock(), threading.Event(), itertools.count(1000)
        self._issues, self._lists = {}, {}
        self.posted = []
        """The body of each request that posted a review."""
        self.clock, self.step = 0, 1
        """Each change to an issue comes `step` seconds after the last, and not before the real time."""
        self.resolved, self.unchanged = set(), []
        """The texts of the line comments whose threads are resolved, and the requests that got a 304."""
        git(folder, "init", "-q", "--bare", "-b", "main", self.clone_url)
        git(checkout, "remote", "add", "origin", self.clone_url)
        git(checkout, "push", "-q", "origin", "main")

    def fail(self, pattern, how, headers=None, message="Server Error"):
        """Spoil the next request whose "METHOD path?query" matches.

        `how` is a status or "hang" (nothing is done), or "lose" or "cut" (done, with no or half an answer).
        """
        self.faults.append((pattern, how, headers or {}, message))

    def pulls(self):
        """Every pull request as the host's JSON, oldest first."""
        with self.lock:
            rows = [row for row in self._issues.values() if "head" in row]
            for row in rows:
                if row["state"] == "open" and (tip := self._tip(row["head"]["ref"])):
                    row["head"]["sha"] = tip
                    git(self.clone_url, "update-ref", f"refs/pull/{row['number']}/head", tip)
            return rows

    def open_issue(self, title, body, user="reviewer"):
        number = len(self._issues) + 1
        self._issues[number] = self._row(user, number=number, title=title, body=body, state="open")
        self._touch(number, labels=[])
        return number

    def label(self, number, name, user="operator", on=True):
        with self.lock:
            others = [label for label in self._issues[number]["labels"] if label["name"] != name]
            self._touch(number, labels=others + [{"name": name}] * on)
            self._event(number, "labeled" if on else "unlabeled", user, label={"name": name})

    def edit(self, number, user="reviewer", **fields):
        """Change an issue's `title` or `body`."""
        with self.lock:
            when = self._touch(number, **fields)
            if "title" in fields:
                self._event(number, "renamed", user)
            if "body" in fields:
                editor = {"__typename": "User", "login": user}
                self._lists.setdefault(f"edits/{number}", []).insert(0, {"editedAt": when, "editor": editor})

    def comments(self, number):
        return [row["body"] for row in self._lists.get(f"issues/{number}/comments", [])]

    def delete_comments(self, number):
        self._lists[f"issues/{number}/comments"] = []

    def _touch(self, number, **fields):
        self.clock = max(self.clock + self.step, int(time.time()) * self.step)
        when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self.clock))
        self._issues[number].update(fields, updated_at=when)
        return when

    def _event(self, number, event, user, **fields):
        when = self._issues[number]["updated_at"]
        self._add(f"issues/{number}/events", event=event, actor={"login": user}, created_at=when, **fields)

    def open_pull(self, branch, title="Their change", target="main", body=None, draft=False, user="reviewer"):
        with self.lock:
            number = self.open_issue(title, body, user)
            head, base = ({"ref": ref, "sha": self._tip(ref), "repo": {"id": 1}} for ref in (branch, target))
            self._issues[number].update(
                head=head, base=base, draft=draft, merged_at=None, requested_reviewers=[]
            )
            self.pulls()
            return number

    def comment(self, number, text, user="reviewer"):
        self._touch(number)
        return self._add(f"issues/{number}/comments", user, body=text)

    def review(self, number, text, verdict="comment", lines=(), user="reviewer", commit=None):
        """`verdict` is comment, approve, reject or pending; `lines` holds (path, line, text)."""
        with self.lock:
            self.pulls()
            pull, path = self._issues[number], f"pulls/{number}"
            commit = commit or pull["head"]["sha"]
            row = self._add(f"{path}/reviews", user, body=text, state=STATES[verdict], commit_id=commit)
            for file, line, body in lines:
                place = {"path": file, "line": line, "pull_request_review_id": row["id"]}
                self._add(f"{path}/comments", user, body=body, **place)
            pull["requested_reviewers"] = [who for who in pull["requested_reviewers"] if who["login"] != user]
            return row

    def reviews(self, number):
        return [row["body"] for row in self._lists.get(f"pulls/{number}/reviews", [])]

    def set_status(self, commit, name, state, description=""):
        self._add(
            f"commits/{commit}/statuses", context=name, state=state, description=description, target_url=None
        )

    def check_run(self, commit, name, conclusion, summary=None, lines=()):
        output = {"title": None, "summary": summary, "text": None, "annotations_count": len(lines)}
        run = self._add(f"commits/{commit}/check-runs", name=name, conclusion=conclusion, output=output)
        for path, line, message in lines:
            self._add(f"check-runs/{run['id']}/annotations", path=path, start_line=line, message=message)

    def protect(self, branch):
        self.protected.add(branch)
        hook = self.folder / "shop.git" / "hooks" / "update"
        refs = "|".join(shlex.quote(f"refs/heads/{name}") for name in self.protected)
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(
            f'#!/bin/sh\ncase "$1" in {refs}) echo "GH006: Protected branch update failed"; exit 1;; esac\n'
        )
        hook.chmod(0o755)

    def close(self, number):
        self.pulls()
        self._issues[number]["state"] = "closed"

    def reopen(self, number):
        self._issues[number]["state"] = "open"

    def merge(self, number, *, squash=False):
        with self.lock:
            self.close(number)
            pull = self._issues[number]
            head, tip = pull["head"]["sha"], self._tip(pull["base"]["ref"])
            tree = git(self.clone_url, "merge-tree", "--write-tree", tip, head)
            parents = ("-p", tip) if squash else ("-p", tip, "-p", head)
            merged = git(self.clone_url, "commit-tree", *parents, "-m", pull["title"], tree)
            git(self.clone_url, "update-ref", f"refs/heads/{pull['base']['ref']}", merged)
            pull["merged_at"] = "2025-01-01T00:00:00Z"

    def _tip(self, branch):
        return git(self.clone_url, "for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}")

    def _row(self, user, **fields):
        key = next(self._ids)
        return {"id": key, "user": {"login": user}, "html_url": f"http://github.localhost/{key}", **fields}

    def _add(self, path, /, user="reviewer", **fields):
        self._lists.setdefault(path, []).append(row := self._row(user, **fields))
        return row

    def answer(self, method, path, query, body):
        if path == "/user":
            return 200, {"login": "operator"}
        if path == "/graphql":
            ask = self._edits if "userContentEdits" in body["query"] else self._threads
            return 200, ask(**body["variables"])
        inside = re.fullmatch(f"/repos/{self.name}(?:/(.*))?", path)
        if not inside:
            return NOT_FOUND
        self.pulls()
        if method == "PATCH" and inside[1].startswith("issues/comments/"):
            rows = (row for rows in self._lists.values() for row in rows)
            row = next((row for row in rows if inside[1] == f"issues/comments/{row.get('id')}"), {})
            return (200, row.update(body) or row) if row else NOT_FOUND
        if method == "PATCH":
            (pull := self._issues[int(inside[1].removeprefix("pulls/"))]).update(body)
            return 200, pull
        return self._post(inside[1], body) if method == "POST" else self._get(inside[1] or "", query)

    def _edits(self, number, **_):
        nodes = self._lists.get(f"edits/{number}", [])
        last = nodes[0] if nodes else {}
        issue = {"lastEditedAt": last.get("editedAt"), "editor": last.get("editor")}
        return {"data": {"repository": {"issue": issue | {"userContentEdits": {"nodes": nodes}}}}}

    def _threads(self, number, after, **_):
        rows, start = self._lists.get(f"pulls/{number}/comments", []), int(after or 0)
        nodes = [
            {
                "isResolved": row["body"] in self.resolved,
                "comments": {"nodes": [{"fullDatabaseId": str(row["id"])}]},
            }
            for row in rows[start : start + PAGE]
        ]
        info = {"hasNextPage": start + PAGE < len(rows), "endCursor": str(start + PAGE)}
        return {
            "data": {"repository": {"pullRequest": {"reviewThreads": {"nodes": nodes, "pageInfo": info}}}}
        }

    def _get(self, path, query):
        match path.split("/"):
            case [""]:
                return 200, {"id": 1, "full_name": self.name}
            case ["issues"]:
                return 200, [
                    row | ({"pull_request": {"url": row["html_url"]}} if "head" in row else {})
                    for row in reversed(self._issues.values())
                    if row["state"] == query["state"]
                    and query["labels"].lower() in [label["name"].lower() for label in row["labels"]]
                ]
            case ["pulls"]:
                rows = [row for row in self.pulls() if query.get("state", "open") in ("all", row["state"])]
                return 200, [row for row in rows[::-1] if query["head"] == f"operator:{row['head']['ref']}"]
            case ["pulls" | "issues" as kind, number] if row := self._issues.get(int(number)):
                if "head" in row:
                    link = {"url": row["html_url"]}
                    return 200, row | {"merged": bool(row["merged_at"]), "pull_request": link}
                return (200, row) if kind == "issues" else NOT_FOUND
            case ["pulls", number, "commits"]:
                span = "{base[sha]}..{head[sha]}".format_map(self._issues[int(number)])
                commits = git(self.clone_url, "rev-list", "--reverse", span).split()
                return 200, [{"sha": sha} for sha in commits]
            case ["pulls" | "issues", number, "reviews" | "comments" | "events"] if (
                int(number) in self._issues
            ):
                return 200, self._lists.get(path, [])
            case ["commits", _, "statuses" | "check-runs"] | ["check-runs", _, "annotations"]:
                return 200, self._lists.get(path, [])[::-1]
            case ["branches", *parts] if self._tip(branch := "/".join(parts)):
                return 200, {"name": branch, "protected": branch in self.protected}
        return NOT_FOUND

    def _post(self, path, body):
        match path.split("/"):
            case ["pulls"]:
                if not (self._tip(body["head"]) and self._tip(body["base"])):
                    errors = [{"field": "base", "code": "invalid"}]
                    return 422, {"message": "Validation Failed", "errors": errors}
                if any((row["state"], row["head"]["ref"]) == ("open", body["head"]) for row in self.pulls()):
                    return invalid(f"A pull request already exists for operator:{body['head']}.")
                fields = body["head"], body["title"], body["base"], body["body"], body.get("draft", False)
                return 201, self._issues[self.open_pull(*fields, user="operator")]
            case ["pulls", number, "requested_reviewers"]:
                if body.get("reviewers") != ["reviewer"]:
                    return invalid("Reviews may only be requested from collaborators.")
                self._issues[int(number)]["requested_reviewers"] = [{"login": "reviewer"}]
                return 201, self._issues[int(number)]
            case ["pulls", number, "reviews"]:
                verdict = "reject" if body["event"] == "REQUEST_CHANGES" else body["event"].lower()
                if verdict != "comment" and self._issues[int(number)]["user"]["login"] == "operator":
                    return invalid("Can not approve your own pull request")
                lines = [(row["path"], row["line"], row["body"]) for row in body.get("comments", ())]
                self.posted.append(body)
                commit = body["commit_id"]
                return 200, self.review(int(number), body["body"], verdict, lines, "operator", commit)
            case ["issues", number, "comments"]:
                return 201, self.comment(int(number), body["body"], "operator")
        return NOT_FOUND


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_CONNECT(self):
        self.server.mock.strays.append(self.path)
        self.send_error(403)

    def do_GET(self):
        mock, url = self.server.mock, urlsplit(self.path)
        if url.netloc != API:
            return self.do_CONNECT()
        request, query = f"{self.command} {url.path}?{url.query}".rstrip("?"), dict(parse_qsl(url.query))
        body = json.loads(self._body() or "null")
        with mock.lock:
            mock.requests.append(request)
            found = next((n for n, fault in enumerate(mock.faults) if re.search(fault[0], request)), None)
            _, how, headers, message = (None, None, {}, "") if found is None else mock.faults.pop(found)
        if how == "hang":
            return mock.ended.wait(120)
        if isinstance(how, int):
            return self._send(how, {"message": message}, headers)
        if self.headers.get("Authorization", "").rpartition(" ")[2] != mock.token:
            return self._send(401, {"message": "Bad credentials"}, {})
        with mock.lock:
            status, data = mock.answer(self.command, unquote(url.path), query, body)
        if isinstance(data, list):
            data, headers = self._page(url.path, query, data)
        if (self.command, status) == ("GET", 200):
            tag = f'W/"{hashlib.sha256(json.dumps([data, headers]).encode()).hexdigest()}"'
            headers = headers | {"ETag": tag}
            if self.headers.get("If-None-Match") == tag:
                mock.unchanged.append(request)
                self.send_response(304)
                return self.end_headers()
        return None if how == "lose" else self._send(status, data, headers, cut=how == "cut")

    do_POST = do_PATCH = do_GET

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        content = b""
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            content += chunk
        return content

    def _page(self, path, query, rows):
        page = int(query.get("page", 1))
        link = f'<http://{API}{path}?{urlencode(query | {"page": page + 1})}>; rel="next"'
        shown = rows[(page - 1) * PAGE : page * PAGE]
        data = {"total_count": len(rows), "check_runs": shown} if path.endswith("/check-runs") else shown
        return data, {"Link": link} if page * PAGE < len(rows) else {}

    def _send(self, status, data, headers, cut=False):
        content = json.dumps(data).encode()
        self.send_response(status)
        usual = {"Content-Type": "application/json; charset=utf-8", "Content-Length": len(content)}
        for name, value in (usual | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if cut else content)


@contextlib.contextmanager
def serving(handler):
    """An HTTP server on loopback, with its `url`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def github(tmp_path_factory, monkeypatch):
    program, folder = host_program("gh"), tmp_path_factory.mktemp("github")
    with serving(Handler) as server:
        server.mock = None
        fence = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), server.url)
        fence |= {"NO_PROXY": "", "no_proxy": "", "GH_CONFIG_DIR": folder / "config"}
        fence |= {"GH_TELEMETRY": "false", "GH_NO_UPDATE_NOTIFIER": "1"}
        words = shlex.join([*(f"{name}={value}" for name, value in fence.items()), str(program)])
        (folder / "gh").write_text(f'#!/bin/sh\nexec /usr/bin/env {words} "$@"\n')
        (folder / "gh").chmod(0o755)

        def create(checkout):
            server.mock = MockRepository(folder, checkout)
            path = f"{folder}{os.pathsep}{os.environ['PATH']}"
            server.mock.env = {"GH_TOKEN": server.mock.token, "PATH": path}
            for name, value in server.mock.env.items():
                monkeypatch.setenv(name, value)
            return server.mock

        yield create
        if server.mock:
            server.mock.ended.set()
            assert not server.mock.strays, "gh asked for an address other than the mock's"
