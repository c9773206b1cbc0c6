"""Closing a window or the server, through libtmux. A launch does without it: its import is a tenth of one."""

import contextlib
import sys
import threading
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING

from forge_tui.tmux import binary
from forge_tui.tmux.binary import TmuxError

if TYPE_CHECKING:
    import libtmux

_importing = threading.Lock()


def kill_window(socket: Path, window: str) -> None:
    _with_deadline(socket, "kill-window", "-t", window)


def kill_server(socket: Path) -> None:
    _with_deadline(socket, "kill-server")


def _with_deadline(socket: Path, *arguments: str) -> None:
    """libtmux has none of its own."""
    binary.tmux_path()
    server = _libtmux_server(socket)
    complaint: Future[str | None] = Future()

    def call() -> None:
        try:
            done = server.cmd(*arguments)
            complaint.set_result(f"failed: {' '.join(done.stderr)}" if done.returncode else None)
        except Exception as error:
            complaint.set_result(f"could not run: {error!r}")

    threading.Thread(target=call, name="tmux-command", daemon=True).start()
    try:
        if words := complaint.result(binary.DEADLINE):
            raise TmuxError(f"tmux {arguments[0]} {words}.")
    except TimeoutError:
        _end_child([f"-S{socket}", *arguments])
        raise binary.no_answer(socket) from None


def _libtmux_server(socket: Path) -> "libtmux.Server":
    # libtmux reads sys.stdout.encoding on import, and a running Textual app's stdout has none.
    with _importing, contextlib.ExitStack() as stack:
        if "libtmux" not in sys.modules and not hasattr(sys.stdout, "encoding"):
            stack.enter_context(contextlib.redirect_stdout(sys.__stdout__))
        import libtmux
    return libtmux.Server(socket_path=str(socket))


def _end_child(arguments: list[str]) -> None:
    import psutil

    for child in psutil.Process().children():
        with contextlib.suppress(psutil.Error):
            if child.cmdline()[1:] == arguments:
                child.kill()
