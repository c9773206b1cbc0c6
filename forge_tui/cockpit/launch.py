"""Runs the cockpit on a terminal. When it closes, the swarm is stopped or passed to the background."""

import asyncio
import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable
from functools import cache

from forge_tui.cockpit.actions.table import keymap
from forge_tui.cockpit.app import Cockpit, Threshold
from forge_tui.cockpit.terminal import install_key_parser
from forge_tui.commands import log, roles, swarm
from forge_tui.commands.phone.line import Line
from forge_tui.config.project import NoConfig
from forge_tui.config.user import load_user
from forge_tui.daemon.embedded import EmbeddedDaemon
from forge_tui.engine.preflight import preflight
from forge_tui.engine.trust import Untrusted
from forge_tui.engine.workspace import Workspace

_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"
_GRACE = 5.0


def open_cockpit(workspace: Workspace, *, demo: bool = False) -> int:
    user = load_user()
    if demo:
        from forge_tui.cockpit.first_run.demo_guide import DemoCockpit, DemoHost

        app: Cockpit = DemoCockpit(workspace, DemoHost(workspace), demo=True, keymap=keymap(user))
    else:
        host = EmbeddedDaemon(workspace, Line(workspace))
        app = Cockpit(workspace, host, keymap=keymap(user), threshold=_threshold(workspace))
    app.use_theme_of(user)
    install_key_parser()
    # A frame and a key each pass between threads, and by default wait 5 ms at each for a busy one.
    sys.setswitchinterval(0.001)
    closing = threading.Lock()

    def close() -> None:
        with closing:
            once()

    once = cache(lambda: _close(app))
    _say(_SAVE_TITLE)
    try:
        with asyncio.Runner() as runner:
            _leave_on_signals(app, runner.get_loop(), close)
            runner.run(app.run_async())
    finally:
        _say(_RESTORE_TITLE)
        close()
    return app.return_code or 0


def _threshold(workspace: Workspace) -> Threshold | None:
    """Returns the screen that must come first, if any. Other problems raise before the UI starts."""
    try:
        preflight(workspace)
    except NoConfig:
        return Threshold.SET_UP
    except Untrusted:
        return Threshold.TRUST
    return None


def _close(app: Cockpit) -> None:
    workspace = app.workspace
    if app.home is None:
        _say("Nothing was started.\n")
        return
    try:
        if app.stops_swarm:
            _say("Stopping the swarm…\n")
            swarm.stop(workspace)
        roles.set_typing(workspace, None)
        log.mark_seen(workspace)
    finally:
        app.host.close()
    if app.demo:
        return
    if swarm.is_stopped(workspace):
        _say("The swarm is stopped, and its work is kept. `forge-tui` starts it again.\n")
    elif app.host.problem:
        _say(f"No daemon is running: {app.host.problem}\n")
    else:
        _say("The swarm keeps running. `forge-tui` returns to it, and `forge-tui stop` ends it.\n")


def _leave_on_signals(app: Cockpit, loop: asyncio.AbstractEventLoop, close: Callable[[], None]) -> None:
    """A hang-up or SIGTERM quits without the question."""

    def give_up() -> None:
        # The UI can be stuck on a dead terminal, or waiting for an editor.
        if app.is_running:
            close()
            os._exit(0)

    def leave(number: int, _frame: object) -> None:
        if number == signal.SIGHUP:
            with open(os.devnull, "r+b") as nothing:  # noqa: PTH123
                for stream in (0, 1, 2):
                    os.dup2(nothing.fileno(), stream)
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(app.exit)
        timer = threading.Timer(_GRACE, give_up)
        timer.daemon = True
        timer.start()

    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, leave)


def _say(words: str) -> None:
    with contextlib.suppress(OSError):
        os.write(1, words.encode(errors="replace"))
