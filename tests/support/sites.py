"""Web servers on loopback, which stand in for the hosts and the proxy that lie beyond the network fence."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FETCH = """
import http.client, os, sys, urllib.parse
proxy = urllib.parse.urlsplit(os.environ["HTTPS_PROXY"])
for target in sys.argv[1:]:
    link = http.client.HTTPConnection(proxy.hostname, proxy.port, timeout=60)
    if "://" not in target:
        link.set_tunnel(target)
    try:
        link.request("GET", target if "://" in target else "/")
        answer = link.getresponse()
        said = f"{answer.status} {answer.read().decode().strip()}"
    except OSError as error:
        said = str(error).removeprefix("Tunnel connection failed: ")
    print(said)
sys.exit(not said.startswith("200"))
"""
"""A program that asks its proxy for each URL, or for a tunnel to each HOST:PORT. It prints each answer."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path, dict(self.headers)))
        said = body or self.server.word.encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(said)))
        self.end_headers()
        self.wfile.write(said)

    do_POST = do_GET

    def do_CONNECT(self):
        """As a proxy, it then plays the host at the tunnel's end too."""
        self.server.requests.append((self.command, self.path, dict(self.headers)))
        self.send_response(200)
        self.end_headers()
        self.close_connection = False

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def site(word="tea"):
    """Serve this word, or the body of a request. The server has `port`, `host`, `url` and `requests`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.word, server.requests, server.port = word, [], server.server_address[1]
        server.host = f"127.0.0.1:{server.port}"
        server.url = f"http://{server.host}/"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
