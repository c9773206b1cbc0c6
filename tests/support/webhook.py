"""Loopback receivers for notices."""

import json
import socketserver
import threading
from http.server import BaseHTTPRequestHandler

HANG = "hang"
SECRET = "s3cr3t-path"


class _Receiver(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.port = self.server_address[1]
        self.received = []
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Webhook(_Receiver):
    """Answers with `status`, which a test may change. `received` has every payload, accepted or not."""

    def __init__(self, status=200):
        super().__init__(_Post)
        self.status = status
        self.url = f"json://127.0.0.1:{self.port}/{SECRET}"


class _Post(BaseHTTPRequestHandler):
    def do_POST(self):
        status = self.server.status
        self.server.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if status == HANG:
            # Never silent for long, so that only a deadline on the whole send ends it.
            while not self.server.closing.wait(0.5):
                try:
                    self.wfile.write(b"H")
                except OSError:
                    return
            return
        body = f"you posted to {self.path}".encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


class MailServer(_Receiver):
    """Just enough SMTP to take a message."""

    def __init__(self):
        super().__init__(_Smtp)
        self.url = f"mailto://127.0.0.1:{self.port}?from=forge@example.com&to=me@example.com&mode=insecure"


class _Smtp(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            verb = line[:4].upper()
            if verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                self.server.received.append(b"".join(iter(self.rfile.readline, b".\r\n")))
            self.wfile.write(
                {b"DATA": b"250 queued as 7\r\n", b"QUIT": b"221 bye\r\n"}.get(verb, b"250 ok\r\n")
            )
