"""Captures all of an app's panes from tmux, and types into them, on one thread."""

import contextlib
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import TypeVar

from forge_tui.cockpit.terminal.feed import Feed, FeedOptions
from forge_tui.cockpit.terminal.frame import SMALLEST, Frame
from forge_tui.cockpit.terminal.strokes import Named, Pasted, Stroke
from forge_tui.tmux import sgr
from forge_tui.tmux.client import Client, Pane, TmuxError
from forge_tui.tmux.server import Server

Value = TypeVar("Value")
_RETRY = 0.5


@dataclass(frozen=True)
class _Job:
    role: str
    run: Callable[[Client, Pane], object]
    failed: Callable[[str], object]


class PaneHub:
    """Feeds `PaneView`s. No method blocks. It starts with the first view; `close()` it on exit.

    The server need not be running: the hub connects when it appears, and again after a restart.
    """

    def __init__(self, server: Server) -> None:
        self.server = server
        self._feeds: tuple[Feed, ...] = ()
        self._jobs: deque[_Job] = deque()
        self._wake = threading.Event()
        self._closed = False
        self._thread = threading.Thread(target=self._work, name="pane-hub", daemon=True)
        self._panes: dict[str, Pane] = {}
        self._outdated = True
        self._sizes: dict[str, tuple[int, int]] = {}

    def close(self) -> None:
        """Send what was typed, and disconnect. The agents keep running."""
        self._closed = True
        self._wake.set()

    def add(self, feed: Feed) -> None:
        self._feeds = (*self._feeds, feed)
        self._wake_thread()

    def discard(self, feed: Feed) -> None:
        self._feeds = tuple(other for other in self._feeds if other is not feed)
        self._on_change()

    def update(self, feed: Feed, wish: FeedOptions) -> None:
        if wish != feed.wish:
            feed.wish = wish
            self._touch(feed.role)

    def send(self, feed: Feed, stroke: Stroke) -> None:
        """Type into the feed's pane, in order. What cannot be typed now is reported, never typed later."""

        def run(client: Client, pane: Pane) -> None:
            if pane.dead:
                raise TmuxError(f"{feed.role} has exited. Restart it to type.")
            if isinstance(stroke, Pasted):
                client.paste(pane.id, stroke.text)
            elif isinstance(stroke, Named):
                client.keys(pane.id, stroke.name)
            else:
                client.send_bytes(pane.id, stroke)
            if self._sizes.get(pane.id) != (pane.width, pane.height):
                self._sizes.pop(pane.id, None)  # Of two cockpits, the one being typed in sets the size.
            due = not (self._jobs or feed.dirty) and feed.wish.visible and feed.due <= time.monotonic()
            if due and any(other.dirty for other in self._feeds):
                self._peek(client, feed)

        self._jobs.append(_Job(feed.role, run, feed.failed))
        self._wake_thread()

    def history(self, role: str) -> Future[list[sgr.Line]]:
        """Every line that tmux has kept of a role's pane. Fails with `TmuxError`."""
        return self.ask(
            role, lambda client, pane: sgr.parse(client.capture(pane.id, styled=True, start=-1_000_000))
        )

    def ask(self, role: str, read: Callable[[Client, Pane], Value]) -> Future[Value]:
        """Reads something from a role's pane, on the hub's thread. Fails with `TmuxError`."""
        answer: Future[Value] = Future()
        answer.set_running_or_notify_cancel()

        def run(client: Client, pane: Pane) -> None:
            answer.set_result(read(client, pane))

        self._jobs.append(_Job(role, run, lambda reason: answer.set_exception(TmuxError(reason))))
        self._wake_thread()
        return answer

    def _wake_thread(self) -> None:
        if self._thread.ident is None:
            self._thread.start()
        self._wake.set()

    def _touch(self, role: str | None) -> None:
        for feed in self._feeds:
            if role in (None, feed.role):
                feed.dirty = True
        self._wake.set()

    def _on_output(self, pane_id: str) -> None:
        self._touch(next((pane.name for pane in self._panes.values() if pane.id == pane_id), None))

    def _on_change(self) -> None:
        self._outdated = True
        self._wake.set()

    def _work(self) -> None:
        while not self._closed:
            with contextlib.suppress(TmuxError):
                if self.server.is_running():
                    with Client(self.server, output=self._on_output, changed=self._on_change) as client:
                        self._serve(client)
            self._wake.clear()
            while self._jobs:
                self._jobs.popleft().failed("There is no connection to tmux.")
            for feed in self._feeds:
                feed.show(replace(feed.frame, stale=feed.frame.pane is not None))
            self._wake.wait(_RETRY)

    def _serve(self, client: Client) -> None:
        self._sizes.clear()
        self._on_change()
        while client.alive and (self._jobs or not self._closed):
            self._wake.clear()
            if self._outdated:
                self._outdated = False
                self._panes = client.panes()
                self._touch(None)
            while self._jobs:
                self._run(client, self._jobs.popleft())
            now = time.monotonic()
            self._refresh(client, [feed for feed in self._waiting() if feed.due <= now], now)
            pause = min((feed.due - time.monotonic() for feed in self._waiting()), default=None)
            if client.alive and not self._closed:
                self._wake.wait(pause)

    def _waiting(self) -> list[Feed]:
        return [feed for feed in self._feeds if feed.dirty and feed.wish.visible]

    def _run(self, client: Client, job: _Job) -> None:
        try:
            if (pane := self._panes.get(job.role)) is None:
                raise TmuxError(f"{job.role} has no pane. Start it first.")
            job.run(client, pane)
        except TmuxError as error:
            job.failed(str(error))

    def _refresh(self, client: Client, feeds: list[Feed], now: float) -> None:
        """Captures panes. The focused one is shown at once, and the rest together, to be drawn together."""
        for feed in feeds:
            feed.rest(now)
        for group in ([f for f in feeds if f.wish.focused], [f for f in feeds if not f.wish.focused]):
            for feed, frame in [(feed, self._capture(client, feed)) for feed in group]:
                feed.show(frame or feed.frame)

    def _peek(self, client: Client, feed: Feed) -> None:
        """Look for a key's echo at once. A server that is busy with a flood takes turns to announce it.

        On a quiet server this look would often come before the echo, and only delay the next.
        """
        if (frame := self._capture(client, feed)) and frame.lines != feed.frame.lines:
            feed.rest(time.monotonic())
            feed.show(frame)
        elif frame != feed.frame:
            feed.dirty = True

    def _capture(self, client: Client, feed: Feed) -> Frame | None:
        feed.dirty = False
        if (known := self._panes.get(feed.role)) is None:
            return Frame()
        try:
            self._fit(client, known)
            pane, frame = _look(client, known, feed.wish)
        except TmuxError:
            return None  # The pane has just been replaced, and its notice brings us back.
        self._panes[feed.role] = pane
        if pane.dead and not known.dead:
            self._on_change()
        return frame

    def _fit(self, client: Client, pane: Pane) -> None:
        """Resizes a pane only when our wanted size changes, or two cockpits would take turns for ever."""
        if pane.watched or pane.dead:
            self._sizes.pop(pane.id, None)
            return
        sizes = [SMALLEST, *(f.wish.size for f in self._feeds if f.role == pane.name and f.wish.visible)]
        size = (max(width for width, _ in sizes), max(height for _, height in sizes))
        if self._sizes.get(pane.id) != size:
            self._sizes[pane.id] = size
            client.resize(pane.id, *size)


def _look(client: Client, pane: Pane, options: FeedOptions) -> tuple[Pane, Frame]:
    start = end = None
    if options.pinned is not None:
        start = options.pinned - pane.history_size
        end = start + options.size[1] - 1
    pane, lines = client.look(pane.id, start, end)
    return pane, Frame(pane, tuple(sgr.parse(lines)), start)
