"""Reads the roles' panes and types into them, through tmux's control mode."""

import contextlib
import os
import threading
import time
from collections.abc import Callable
from typing import Self

from forge_tui.text import clean
from forge_tui.tmux import orphans
from forge_tui.tmux.binary import TmuxError
from forge_tui.tmux.control import Connection
from forge_tui.tmux.pane import PANE_FORMAT, WATCHER_FORMAT, Pane, parse_panes
from forge_tui.tmux.protocol import TmuxNotice, quote
from forge_tui.tmux.server import Server
from forge_tui.tmux.settings import SESSION

__all__ = ["Client", "Pane", "TmuxError"]

_KEYS_AT_ONCE = 256  # tmux parses long argument lists in quadratic time, and then overflows.
_TEXT_AT_ONCE = 16_384
_WATCHERS = f"list-clients -F '{WATCHER_FORMAT}'"


class Client:
    """A connection to a running server, for any number of threads.

    Every method has a deadline and raises `TmuxError`. A missed deadline ends the connection: when
    `alive` is false, make a new client. Whatever is typed first takes the pane out of copy mode.

    Without `output` the client is silent and can never hold an agent up. With it, `output(pane_id)` is
    called when a pane has changed, once, until that pane is next captured. `changed()` is then called
    when `panes()` may have changed or the connection has ended. Both run on the reader thread, and
    must return at once without using the client.
    """

    def __init__(
        self,
        server: Server,
        *,
        output: Callable[[str], None] | None = None,
        changed: Callable[[], None] | None = None,
    ) -> None:
        self._output, self._changed = output, changed
        self._paused: set[str] = set()
        self._flow = threading.Lock()
        self._statusless: set[str] = set()
        # tmux stops reading a pane when every client is behind. The silent one never is.
        self._silent = self._link = Connection(server.socket, "no-output,ignore-size")
        try:
            (pids,) = self._silent.ask("list-clients -F '#{?client_control_mode,#{client_pid},}'")
            orphans.end_orphans(int(pid) for pid in pids if pid and int(pid) != self._silent.pid)
            if output:
                self._link = Connection(server.socket, "no-output,ignore-size", self._notice)
                self._link.ask(
                    "refresh-client -f '!no-output,pause-after=1'",
                    "refresh-client -B 'death:%*:#{pane_dead}/#{pane_dead_status}'",
                )
        except TmuxError:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def alive(self) -> bool:
        return self._link.alive and self._silent.alive

    def close(self) -> None:
        self._link.close()
        self._silent.close()

    def panes(self) -> dict[str, Pane]:
        """Every role's pane, by role name."""
        panes = self._panes()
        for _ in range(10):
            unknown = {pane.id for pane in panes.values() if pane.dead and pane.exit_status is None}
            if unknown <= self._statusless:
                return panes
            # tmux 3.3a can miss a SIGCHLD. The end of any other child makes it collect the status.
            self._link.ask("run-shell -b true")
            time.sleep(0.02)
            panes = self._panes()
        self._statusless = unknown
        return panes

    def capture(
        self, pane_id: str, *, styled: bool = False, start: int | None = None, end: int | None = None
    ) -> list[str]:
        """A string per row. Row 0 tops the screen and history is negative; `styled` is for `sgr.parse`."""
        return self._read(pane_id, _capture(pane_id, styled, start, end))[0]

    def unwrapped(self, pane_id: str, *ranges: tuple[int, int]) -> list[str]:
        """The plain text from each first row to each last, with wrapped lines joined, in one round trip."""
        commands = (f"{_capture(pane_id, False, *rows)} -J" for rows in ranges)
        return ["\n".join(lines) for lines in self._link.ask(*commands)]

    def look(self, pane_id: str, start: int | None = None, end: int | None = None) -> tuple[Pane, list[str]]:
        """A pane and its styled capture in one round trip. A later move of its cursor is new output."""
        listing = f"list-panes -t {quote(pane_id)} -F '{PANE_FORMAT}'"
        lines, *rows = self._read(pane_id, _capture(pane_id, True, start, end), listing, _WATCHERS)
        if (pane := next(iter(parse_panes(*rows).values()), None)) is None:
            raise TmuxError(f"Pane {pane_id} is not a role's.")
        return pane, lines

    def paste(self, pane_id: str, text: str) -> None:
        """Paste text of any size, in brackets if the program asked for them, without escapes or controls."""
        if not (text := clean(text)):
            return
        buffer, target = f"forge-{os.urandom(6).hex()}", quote(pane_id)
        for at in range(0, len(text), _TEXT_AT_ONCE):
            self._link.ask(f"set-buffer -a -b {buffer} -- {quote(text[at : at + _TEXT_AT_ONCE])}")
        paste = quote(f"paste-buffer -p -b {buffer} -t {target}")
        try:
            self._link.send(f"copy-mode -q -t {target}")
            # Pasting into a dead pane crashes tmux 3.3a, so the server itself looks first.
            guarded = f"if-shell -F -t {target} '#{{pane_dead}}' 'display-message -p dead' {paste}"
            if self._link.wait(self._link.send(guarded, blocks=2)):
                raise TmuxError(f"Cannot paste into pane {pane_id}: its program has exited.")
        finally:
            with contextlib.suppress(TmuxError):
                self._link.send(f"delete-buffer -b {buffer}")

    def keys(self, pane_id: str, *names: str) -> None:
        """Press keys by their tmux names, such as "Enter", "C-c" or "Up"."""
        self._send_keys(pane_id, "--", [quote(name) for name in names])

    def send_bytes(self, pane_id: str, data: bytes) -> None:
        self._send_keys(pane_id, "-H", [f"{byte:x}" for byte in data])

    def resize(self, pane_id: str, width: int, height: int) -> None:
        self._link.ask(f"resize-window -t {quote(pane_id)} -x {width:d} -y {height:d}")

    def leave_mode(self, pane_id: str) -> None:
        """Leave copy mode, which swallows keys."""
        self._link.ask(f"copy-mode -q -t {quote(pane_id)}")

    def _send_keys(self, pane_id: str, flag: str, words: list[str]) -> None:
        target = quote(pane_id)
        pieces = (" ".join(words[at : at + _KEYS_AT_ONCE]) for at in range(0, len(words), _KEYS_AT_ONCE))
        self._link.ask(f"copy-mode -q -t {target}", *(f"send-keys -t {target} {flag} {p}" for p in pieces))

    def _read(self, pane_id: str, *commands: str) -> list[list[str]]:
        """Unmute the pane first, so that no output falls between the two."""
        with self._flow:
            muted = [f"refresh-client -A {quote(f'{pane_id}:continue')}"] if pane_id in self._paused else []
            self._paused.discard(pane_id)
            replies = self._link.send_all(*muted, *commands)
        return [self._link.wait(reply) for reply in replies[len(muted) :]]

    def _panes(self) -> dict[str, Pane]:
        return parse_panes(*self._link.ask(f"list-panes -s -t ={SESSION}: -F '{PANE_FORMAT}'", _WATCHERS))

    def _notice(self, notice: TmuxNotice) -> None:
        if notice.kind in ("output", "extended-output", "pause"):
            self._dirty(notice.subject, pause=notice.kind != "pause")
        elif notice.kind != "continue" and self._changed:
            self._changed()

    def _dirty(self, pane_id: str, *, pause: bool) -> None:
        """Output is only a signal, so a flooding pane is muted until somebody looks at it."""
        with self._flow, contextlib.suppress(TmuxError):
            if pane_id in self._paused:
                return
            self._paused.add(pane_id)
            if pause:
                self._link.send(f"refresh-client -A {quote(f'{pane_id}:pause')}")
        if self._output:
            self._output(pane_id)


def _capture(pane_id: str, styled: bool, start: int | None, end: int | None) -> str:
    rows = "".join(f" -{flag} {row:d}" for flag, row in (("S", start), ("E", end)) if row is not None)
    return f"capture-pane -p{'eN' if styled else ''} -t {quote(pane_id)}{rows}"
