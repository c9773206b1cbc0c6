"""Listens to the phone's two topics over one outgoing connection, and connects again after any cut."""

import contextlib
import json
import socket
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

from forge_tui.clock import back_off
from forge_tui.notify.phone.publishing import OUR_TAG, PROBE, authorization, explained, may_use_proxy
from forge_tui.notify.phone.settings import Phone

_CONNECT, _SILENCE = 10.0, 150.0
"""ntfy sends a sign of life every 45 seconds."""
_LONGEST_PAUSE = 30.0
_QUIET_FAILURES = 4
_LONGEST_LINE = 1_000_000
_CACHE_LAG = 30


@dataclass(frozen=True)
class Message:
    id: str
    time: int
    text: str = field(repr=False)
    titled: bool = False
    """Other programs give their notices a title. A button and the app's message bar give none."""


class Listener(Protocol):
    """Is called from the subscription's thread. A message may come twice, and in any order."""

    def since(self) -> int: ...

    def receive(self, message: Message) -> None: ...

    def catch_up_to(self, time: int) -> None: ...

    def report(self, problem: str | None) -> None: ...


class _Unusable(Exception):
    """The server did not give a stream of messages."""


class Subscription:
    def __init__(self, phone: Phone, listener: Listener) -> None:
        self.phone, self._listener = phone, listener
        self._closed, self._failures = threading.Event(), 0
        self._owed = False
        """Whether a message is still to be dealt with, because the listener failed on it."""
        self._socket: socket.socket | None = None
        self._thread = threading.Thread(target=self._keep, name="phone", daemon=True)
        self._thread.start()

    def close(self, patience: float = 0) -> None:
        """Stop listening. A message that is left half done is read again next time."""
        self._closed.set()
        if connection := self._socket:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self._thread.join(patience)

    def _keep(self) -> None:
        while not self._closed.is_set():
            try:
                self._listen()
                problem = "the server ended the connection"
            except Exception as error:
                # Another error's own words may hold the topic.
                problem = (
                    str(error) if isinstance(error, _Unusable) else f"no connection ({type(error).__name__})"
                )
            self._failures += 1
            if self._failures >= _QUIET_FAILURES and not self._closed.is_set():
                with contextlib.suppress(Exception):  # The database may be the very problem.
                    self._listener.report(problem)
            self._closed.wait(back_off(self._failures, 1, _LONGEST_PAUSE))

    def _listen(self) -> None:
        settled = self._owed = False
        for event, message in self._events(poll=False):
            if event == "open":
                self._failures = 0
                self._listener.report(None)
            elif event == "keepalive":
                if self._owed or not settled:
                    self._owed = False
                    # What was posted while we connected can miss both the backlog and the stream.
                    for _ in self._events(poll=True):
                        pass
                settled = True
                if not (self._owed or self._closed.is_set()):
                    self._listener.report(None)
                    self._listener.catch_up_to(message.time - _CACHE_LAG)

    def _events(self, *, poll: bool) -> Iterator[tuple[str, Message]]:
        """Give each message to the listener, and yield the stream's other events."""
        for line in self._lines(poll=poll):
            if self._closed.is_set():
                return
            data = json.loads(line)
            text = str(data.get("message", ""))
            message = Message(str(data["id"]), int(data["time"]), text, bool(data.get("title")))
            if data["event"] != "message":
                yield data["event"], message
            elif OUR_TAG not in data.get("tags", ()) and text != PROBE:
                self._receive(message)

    def _receive(self, message: Message) -> None:
        try:
            self._listener.receive(message)
        except Exception as error:
            # It is read again at the next sign of life, and must not hold up the messages behind it.
            self._listener.report(f"one could not be carried out ({type(error).__name__})")
            self._owed = True

    def _lines(self, *, poll: bool) -> Iterator[bytes]:
        import httpx

        phone, pending = self.phone, b""
        if phone.lacks_token:
            raise _Unusable(f"the variable {phone.token_env} is not set")
        with httpx.stream(
            "GET",
            f"{phone.server}/{phone.topic},{phone.answers_topic}/json",
            params={"since": self._listener.since() or "all", "poll": int(poll)},
            headers=authorization(phone.token),
            timeout=httpx.Timeout(_CONNECT, read=_SILENCE),
            trust_env=may_use_proxy(phone.server),
        ) as reply:
            if not reply.is_success:
                raise _Unusable(explained(reply.status_code))
            if not poll:
                self._socket = reply.extensions["network_stream"].get_extra_info("socket")
            # `iter_lines` would also split at the line ends of Unicode, which a message may hold.
            for chunk in reply.iter_bytes():
                *lines, pending = (pending + chunk).split(b"\n")
                yield from filter(None, lines)
                if len(pending) > _LONGEST_LINE:
                    raise _Unusable("it is not an ntfy server")
