"""The proxy's HTTP, with no sandbox. Every request names a server of the test's own."""

import socket
import threading

import pytest

from forge_tui.pipeline.hosts import Host
from forge_tui.sandbox.fence import proxy
from forge_tui.sandbox.fence.ledger import Ledger
from forge_tui.sandbox.fence.policy import Policy
from tests.support.sites import site


@pytest.fixture
def shop():
    with site() as server:
        yield server


@pytest.fixture
def ask(shop, tmp_path):
    def exchange(text, **upstream):
        policy = Policy(Ledger(tmp_path), (Host.parse(shop.host),), upstream=upstream)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            ours, theirs = socket.create_connection(listener.getsockname(), 60), listener.accept()[0]
        serving = threading.Thread(target=proxy.answer, args=[theirs, policy])
        serving.start()
        with theirs, ours:
            ours.sendall(text.replace("\n", "\r\n").encode())
            said = b"".join(iter(lambda: ours.recv(1 << 16), b"")).decode()
            ours.shutdown(socket.SHUT_WR)
            serving.join()
        return said

    return exchange


def test_a_body_is_passed_on_and_the_host_header_is_the_judged_one(ask, shop):
    said = ask(f"POST {shop.url}x HTTP/1.1\nHost: other\nProxy-Authorization: a\nContent-Length: 4\n\nmilk")
    assert (said.split()[1], said.split()[-1]) == ("200", "milk")
    assert shop.requests == [
        ("POST", "/x", {"Host": shop.host, "Content-Length": "4", "Connection": "close"})
    ]


def test_what_is_sent_before_a_tunnel_is_open_arrives(ask, shop):
    said = ask(f"CONNECT {shop.host} HTTP/1.1\nHost: a\n\nGET / HTTP/1.1\nConnection: close\n\n")
    assert said.endswith("tea")


def test_a_second_request_on_a_connection_does_not_reach_the_upstream_proxy(ask, shop):
    with site() as upstream, site() as other:
        ask("".join(f"GET {it.url} HTTP/1.1\nHost: a\n\n" for it in (shop, other)), http=upstream.url)
    assert [path for _, path, _ in upstream.requests] == [shop.url]


@pytest.mark.parametrize(
    "head",
    [
        "GET / HTTP/1.1\nHost: {host}\n\n",
        "GET https://{host}/ HTTP/1.1\nHost: a\n\n",
        "TRACE http://{host}/ HTTP/1.1\nHost: a\n\n",
        "CONNECT {host}/ HTTP/1.1\nHost: a\n\n",
        "tea\n\n",
        "GET http://{host}/ HTTP/1.1\nHost: {long}",
    ],
)
def test_a_request_that_is_not_understood_goes_nowhere(ask, shop, head):
    assert ask(head.format(host=shop.host, long="a" * 2 * proxy.LONGEST_HEAD)).split()[1] == "400"
    assert shop.requests == []


def test_an_upstream_proxy_of_another_kind_is_not_gone_around(ask, shop):
    said = ask(f"GET {shop.url} HTTP/1.1\nHost: a\n\n", all=f"socks5://me:hush@{shop.host}")
    assert (said.split()[1], "hush" in said, shop.requests) == ("502", False, [])
