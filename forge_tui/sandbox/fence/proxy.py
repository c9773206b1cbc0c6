"""The proxy of one sandbox. It serves CONNECT and plain HTTP, and the listed ports of the host's loopback."""

import contextlib
import select
import socket
import threading
from collections.abc import Iterable, Sequence
from http import HTTPStatus
from urllib.parse import urlsplit

import h11

from forge_tui.pipeline.hosts import Host
from forge_tui.sandbox.fence import routes
from forge_tui.sandbox.fence.policy import PROXY, Policy, Refused

MOST_CONNECTIONS = 256
LONGEST_HEAD = 64 * 1024
_CHUNK = 64 * 1024
_HOP_BY_HOP = (b"connection", b"keep-alive", b"upgrade", b"te", b"expect")
_CLOSE = (b"Connection", b"close")


def serve(descriptors: Sequence[int], ended: int, policy_text: str) -> None:
    """Serve these listening sockets until the pipe `ended` closes. Further connections wait their turn."""
    policy, room = Policy.load(policy_text), threading.Semaphore(MOST_CONNECTIONS)

    def attend(client: socket.socket) -> None:
        with client, contextlib.suppress(OSError, Refused):
            try:
                _attend(client, policy)
            finally:
                room.release()

    def accept(listener: socket.socket) -> None:
        while room.acquire():
            try:
                threading.Thread(target=attend, args=[listener.accept()[0]], daemon=True).start()
            except (OSError, RuntimeError):
                room.release()
                select.select([ended], [], [], 0.1)  # Descriptors or threads have run out.

    for descriptor in descriptors:
        threading.Thread(target=accept, args=[socket.socket(fileno=descriptor)], daemon=True).start()
    select.select([ended], [], [])


class _Peer:
    """One end of an HTTP exchange."""

    def __init__(self, link: socket.socket, role: type[h11.CLIENT | h11.SERVER]) -> None:
        self.link, self.http = link, h11.Connection(role, LONGEST_HEAD)

    def receive(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            self.http.receive_data(self.link.recv(_CHUNK))
        return event

    def send(self, event: h11.Event) -> None:
        self.link.sendall(self.http.send(event) or b"")

    def response(self) -> h11.Response:
        while isinstance(event := self.receive(), h11.InformationalResponse):
            pass
        if not isinstance(event, h11.Response):
            raise OSError("it gave no answer")
        return event

    def pass_body(self, to: "_Peer") -> None:
        while isinstance(event := self.receive(), h11.Data):
            to.send(event)
        to.send(h11.EndOfMessage())

    def decline(self, status: HTTPStatus, text: str, reason: str = "") -> None:
        body = f"{text}\n".encode()
        headers = [(b"Content-Type", b"text/plain"), (b"Content-Length", b"%d" % len(body)), _CLOSE]
        with contextlib.suppress(h11.LocalProtocolError):
            self.send(h11.Response(status_code=status, reason=reason or status.phrase, headers=headers))
            self.send(h11.Data(body))
        # Closing on a request that is not read to its end would reset the connection, and lose the answer.
        self.link.shutdown(socket.SHUT_WR)
        self.link.settimeout(1)
        for _ in range(64):
            if not self.link.recv(_CHUNK):
                break


def _attend(link: socket.socket, policy: Policy) -> None:
    if (place := Host(*link.getsockname()[:2])) != PROXY:
        with routes.connect(policy.addresses(place)) as server:
            _relay(link, server)
    else:
        answer(link, policy)


def answer(link: socket.socket, policy: Policy) -> None:
    """Serve the one request of a connection to the proxy."""
    link.settimeout(routes.PATIENCE)
    client = _Peer(link, h11.SERVER)
    try:
        if isinstance(request := client.receive(), h11.Request):
            (_tunnel if request.method == b"CONNECT" else _forward)(client, request, policy)
    except Refused as refusal:
        # Of a refused CONNECT, most tools show only the status line.
        client.decline(HTTPStatus.FORBIDDEN, str(refusal), reason=str(refusal))
    except (ValueError, h11.ProtocolError):
        client.decline(HTTPStatus.BAD_REQUEST, "forge-tui's proxy takes CONNECT HOST:PORT and http:// URLs.")
    except OSError as error:
        client.decline(HTTPStatus.BAD_GATEWAY, f"forge-tui's proxy could not reach the host: {error}.")


def _tunnel(client: _Peer, request: h11.Request, policy: Policy) -> None:
    host = Host.parse(request.target.decode("ascii"))
    if host.is_wildcard or host.port is None or not isinstance(client.receive(), h11.EndOfMessage):
        raise ValueError(host)
    addresses, upstream = policy.addresses(host), routes.upstream_for(policy.upstream, "https", host)
    with upstream.connect() if upstream else routes.connect(addresses) as link:
        server = _Peer(link, h11.CLIENT)
        if upstream:
            headers = [(b"Host", str(host).encode()), *upstream.headers]
            server.send(h11.Request(method="CONNECT", target=str(host), headers=headers))
            server.send(h11.EndOfMessage())
            if (status := server.response().status_code) >= HTTPStatus.MULTIPLE_CHOICES:
                raise OSError(f"the upstream proxy answered {status}")
        client.send(h11.Response(status_code=200, reason="Connection established", headers=[]))
        client.link.sendall(server.http.trailing_data[0])
        link.sendall(client.http.trailing_data[0])
        _relay(client.link, link)


def _forward(client: _Peer, request: h11.Request, policy: Policy) -> None:
    """Pass on one request and its answer. The connection then ends, so no second one goes unjudged."""
    url = urlsplit(request.target.decode("ascii"))
    host = Host.of_url(url.geturl())
    # An upstream proxy may answer TRACE with the request that it got, and so with its credentials.
    if host is None or url.scheme != "http" or request.method.upper() == b"TRACE":
        raise ValueError(host)
    addresses, upstream = policy.addresses(host), routes.upstream_for(policy.upstream, "http", host)
    authority, path = str(host).removesuffix(":80"), (url.path or "/") + (url.query and f"?{url.query}")
    # With both ways to tell a body's length, the next hop might find a second request in it.
    chunked = any(name == b"transfer-encoding" for name, _ in request.headers)
    own = _end_to_end(request.headers.raw_items(), b"host", *[b"content-length"] * chunked)
    headers = [(b"Host", authority.encode()), *own, *(upstream.headers if upstream else ())]
    with upstream.connect() if upstream else routes.connect(addresses) as link:
        server, target = _Peer(link, h11.CLIENT), f"http://{authority}{path}" if upstream else path
        for each in (link, client.link):
            each.settimeout(None)
        if client.http.they_are_waiting_for_100_continue:
            client.send(h11.InformationalResponse(status_code=100, headers=[]))
        server.send(h11.Request(method=request.method, target=target, headers=headers))
        client.pass_body(server)
        threading.Thread(target=_hang_up_with, args=[client.link, link], daemon=True).start()
        try:
            reply = server.response()
            headers = _end_to_end(reply.headers.raw_items())
            client.send(h11.Response(status_code=reply.status_code, reason=reply.reason, headers=headers))
            server.pass_body(client)
        except h11.ProtocolError as error:
            raise OSError("its answer is not HTTP") from error
        client.link.shutdown(socket.SHUT_RDWR)


def _end_to_end(headers: Iterable[tuple[bytes, bytes]], *dropped: bytes) -> list[tuple[bytes, bytes]]:
    unwanted = (*_HOP_BY_HOP, *dropped)
    kept = ((name, value) for name, value in headers if name.lower() not in unwanted)
    return [*((name, value) for name, value in kept if not name.lower().startswith(b"proxy-")), _CLOSE]


def _hang_up_with(client: socket.socket, server: socket.socket) -> None:
    """Stop waiting for an answer once the client has gone. Whatever else it sends is dropped."""
    with contextlib.suppress(OSError):
        while client.recv(_CHUNK):
            pass
    with contextlib.suppress(OSError):
        server.shutdown(socket.SHUT_RDWR)


def _relay(one: socket.socket, other: socket.socket) -> None:
    for link in (one, other):
        link.settimeout(None)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    back = threading.Thread(target=_pump, args=[other, one], daemon=True)
    back.start()
    _pump(one, other)
    back.join()


def _pump(source: socket.socket, sink: socket.socket) -> None:
    how = socket.SHUT_RDWR
    with contextlib.suppress(OSError):
        while data := source.recv(_CHUNK):
            sink.sendall(data)
        how = socket.SHUT_WR
    with contextlib.suppress(OSError):
        # The base class's method, since that of a TLS socket would stop decrypting what is still to come.
        socket.socket.shutdown(sink, how)
