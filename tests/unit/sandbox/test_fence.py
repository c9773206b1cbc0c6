"""Commands in a real sandbox with the network fenced. Every connection aims at a server of the test's own."""

import base64
import os
import shlex
import socket
import sys

import psutil
import pytest

from forge_tui import process
from forge_tui.commands import network
from forge_tui.engine import refusals, trust
from forge_tui.engine.fence import trust_line
from forge_tui.pipeline.hosts import Host
from tests.support.repos import write
from tests.support.sites import FETCH, site
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow
PYTHON = f"{shlex.quote(sys.executable)} -I -S"


@pytest.fixture(autouse=True)
def no_upstream(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def shop():
    with site() as server:
        yield server


def fetch(*targets):
    return f"{PYTHON} -c {shlex.quote(FETCH)} {shlex.join(targets)} || :"


def direct(port):
    code = f"import socket; print(socket.socket().connect_ex(('127.0.0.1', {port})) and 'closed' or 'open')"
    return f"{PYTHON} -c {shlex.quote(code)}"


def fenced(cell, *hosts):
    trust.accept(cell.workspace, [trust_line(Host.parse(host)) for host in hosts])
    return {"network": "listed", "allow_hosts": list(hosts)}


def statuses(said):
    return [line.split()[0] for line in said.splitlines()]


def alerts(cell):
    refusals.collect(cell.workspace)
    return [
        (alert.subject, alert.role) for alert in cell.workspace.store.open_alerts() if alert.kind == "network"
    ]


def test_a_listed_host_is_reached_in_every_way_and_another_in_none(cell, shop):
    with site() as other:
        line = "\n".join(f"{fetch(it.url, it.host)}\n{direct(it.port)}" for it in (shop, other))
        said = cell.out(line, **fenced(cell, shop.host))
    assert statuses(said) == ["200", "200", "open", "403", "403", "closed"]
    assert other.requests == []
    assert alerts(cell) == [(other.host, "coder")]


def test_without_the_key_the_network_is_shared(cell, shop):
    assert cell.out(direct(shop.port)) == "open"


def test_a_name_with_a_private_address_needs_that_address_listed(cell, shop):
    name = f"localhost:{shop.port}"
    assert "private address of localhost" in cell.out(fetch(name), **fenced(cell, name))
    assert (alerts(cell), shop.requests) == ([(shop.host, "coder")], [])
    assert cell.out(fetch(name), **fenced(cell, name, shop.host)) == "200 tea"


def test_an_answer_counts_at_once_in_a_running_sandbox(cell, shop):
    def allow():
        network.allow(cell.workspace, alerts(cell)[0][0])

    assert statuses(cell.pause(fetch(shop.url), allow, fetch(shop.url), **fenced(cell))) == ["403", "200"]
    assert alerts(cell) == []
    network.deny(cell.workspace, shop.host)
    assert (statuses(cell.out(fetch(shop.url), **fenced(cell))), alerts(cell)) == (["403"], [])
    assert (
        cell.out(f"ls {cell.workspace.state}/network 2>/dev/null || echo hidden", **fenced(cell)) == "hidden"
    )


def test_a_repository_can_neither_lift_the_users_fence_nor_add_to_it_without_trust(cell, shop, home):
    write(home, {".config/forge-tui/config.toml": 'network = "listed"'})
    assert statuses(cell.out(fetch(shop.url), network="open", allow_hosts=[shop.host])) == ["403"]


def test_loopback_is_private_so_a_port_that_the_host_uses_is_free(cell, shop):
    code = f"""
import http.server, threading, urllib.request
server = http.server.HTTPServer(("127.0.0.1", {shop.port}), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(urllib.request.urlopen("http://localhost:{shop.port}/README.md").status)
"""
    assert cell.out(f"{PYTHON} -c {shlex.quote(code)} 2>/dev/null", **fenced(cell)) == "200"
    assert shop.requests == []


def test_the_operators_proxy_is_used_and_its_password_is_not_shown(cell, shop, monkeypatch):
    with site("proxied") as upstream, site("near") as exempt:
        monkeypatch.setenv("NO_PROXY", f"localhost, {exempt.host}")
        for name in ("HTTP_PROXY", "https_proxy", "npm_config_https_proxy"):
            monkeypatch.setenv(name, f"http://me:hu%24h@{upstream.host}")
        asked = fetch(f"{shop.url}a?b", shop.host, exempt.url)
        line = f"{asked}\ncat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | grep -ac 'hu%2[4]h' || :"
        said = cell.out(line, **fenced(cell, shop.host, exempt.host))
    assert said.splitlines()[:3] == ["200 proxied", "200 proxied", "200 near"]
    assert said.splitlines()[-1] == "0"
    login = "Basic " + base64.b64encode(b"me:hu$h").decode()
    assert [(*asked, headers.get("Proxy-Authorization")) for *asked, headers in upstream.requests] == [
        *(("GET", f"{shop.url}a?b", login), ("CONNECT", shop.host, login), ("GET", "/", None))
    ]


def test_a_socket_of_the_host_is_covered_unless_it_is_listed_itself(cell, tmp_path_factory):
    path = tmp_path_factory.mktemp("s") / "db"
    code = f"import socket; print(socket.socket(socket.AF_UNIX).connect_ex({str(path)!r}) == 0)"
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(path))
        server.listen()
        line = f"{PYTHON} -c {shlex.quote(code)}"
        said = [cell.out(line, sandbox_paths=[str(it)], **fenced(cell)) for it in (path.parent, path)]
    assert said == ["False", "True"]


def test_the_command_keeps_its_signals_and_exit_code_and_the_proxy_ends_with_it(cell, shop):
    line = f"{fetch(shop.url)}; grep SigIgn /proc/self/status; exit 7"
    command = cell.command("sh", "-c", line, **fenced(cell, shop.host))
    done = process.run(command, 60)
    assert (done.code, done.output) == (7, "200 tea\n" + cell.out("grep SigIgn /proc/self/status") + "\n")
    mark = command.env[process.MARK]
    wait_for(lambda: all(process.variable(pid, process.MARK) != mark for pid in psutil.pids()), "its end")
