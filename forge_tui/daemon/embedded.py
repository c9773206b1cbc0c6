"""Runs the daemon inside a cockpit, and passes it to the background when the cockpit closes."""

import contextlib
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING

from forge_tui.engine import daemon_lock, trust
from forge_tui.engine.preflight import preflight
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError

if TYPE_CHECKING:
    from forge_tui.daemon.loop import Daemon
    from forge_tui.daemon.notices import PhoneLine

_LONGEST_HOLD = 2.0


class EmbeddedDaemon:
    """Keeps a daemon running for as long as it is open: its own, unless another process has one."""

    def __init__(self, workspace: Workspace, phone: "PhoneLine | None" = None) -> None:
        self._workspace, self._phone = workspace, phone
        self.go_ahead = threading.Event()
        """Set it once the first frame is drawn, which a starting daemon would hold up."""
        self._closing = threading.Event()
        self._daemon: Daemon | None = None
        self._thread = threading.Thread(target=self._keep, name="daemon", daemon=True)
        self.problem: str | None = None
        """Why no daemon can start now."""
        self.needs_trust = False
        """Whether that problem is a config whose commands the operator has not trusted."""

    def open(self) -> None:
        self.start_swarm()
        self._thread.start()

    def start_swarm(self) -> None:
        """Let a daemon run again after the operator's `stop`."""
        self._workspace.store.values.stopped.set(False)

    def close(self) -> None:
        """End the daemon and wait for it. A background one takes over, unless the swarm was stopped."""
        self._closing.set()
        self.go_ahead.set()
        while self._thread.is_alive():
            if daemon := self._daemon:
                daemon.end()
            self._thread.join(0.05)
        workspace = self._workspace
        if not (self.problem or workspace.store.values.stopped.get() or daemon_lock.holder(workspace.state)):
            start_in_background(workspace)

    def _keep(self) -> None:
        self.go_ahead.wait(_LONGEST_HOLD)
        while not self._closing.is_set():
            if _is_vacant(self._workspace) and not self._workspace.store.values.stopped.get():
                self._serve()
            self._closing.wait(2 if self.problem else 0.3)

    def _serve(self) -> None:
        from forge_tui.daemon.loop import Daemon
        from forge_tui.daemon.surroundings import Displaced, await_installation

        try:
            self._daemon = Daemon(
                self._workspace, preflight(self._workspace), daemon_lock.Mode.COCKPIT, self._phone
            )
            self.problem, self.needs_trust = None, False
            self._daemon.run()
        except daemon_lock.AlreadyRunning:
            pass
        except Displaced as displaced:
            # This process has the old files open, so it must not run a daemon again.
            self._closing.set()
            self.problem = f"{displaced} Quit, and open forge-tui again."
            if displaced.root and await_installation(self._workspace):
                with contextlib.suppress(ForgeError, OSError):
                    start_in_background(Workspace.find(displaced.root))
        except (ForgeError, OSError) as error:
            self.needs_trust, self.problem = isinstance(error, trust.Untrusted), str(error)
        finally:
            self._daemon = None


def run_argv(root: Path, *options: str) -> list[str]:
    """Return the command line of `forge-tui run` in this installation."""
    return [sys.executable, "-P", "-m", "forge_tui", "-C", str(root), "run", *options]


def await_turn(workspace: Workspace) -> bool:
    """Wait until no other daemon runs. Returns False if the operator stopped the swarm meanwhile."""
    if _is_vacant(workspace):
        return True
    while not _is_vacant(workspace):
        time.sleep(0.3)
    return not workspace.store.values.stopped.get()


def _is_vacant(workspace: Workspace) -> bool:
    """Say whether no daemon runs. A background one is asked to make way."""
    other = daemon_lock.holder(workspace.state)
    if other and other.mode is daemon_lock.Mode.BACKGROUND:
        workspace.store.values.evicted.set(other.token)
    return other is None


def start_in_background(workspace: Workspace) -> subprocess.Popen[bytes]:
    """Start a daemon in its own process. It runs until a cockpit takes over, or `stop` ends it."""
    (workspace.state / "logs").mkdir(parents=True, exist_ok=True)
    with (workspace.state / "logs" / "background.log").open("wb") as log:
        return subprocess.Popen(
            run_argv(workspace.root, "--background"),
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
