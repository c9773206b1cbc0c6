"""Commands for the whole swarm."""

import contextlib
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

from forge_tui.daemon import lock, post
from forge_tui.daemon.checkouts import end_orphans
from forge_tui.daemon.supervision import seats
from forge_tui.daemon.supervision.concerns import voice
from forge_tui.daemon.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.pipeline.seat import RoleState, Seat
from forge_tui.store.audit import OPERATOR


def pause(workspace: Workspace, paused: bool = True) -> None:
    """Interrupt every role and start nothing new; or carry on."""
    store = workspace.store
    with store.transaction():
        if paused == bool(store.recall(post.PAUSED)):
            return
        store.remember(post.PAUSED, "yes" if paused else None)
        store.audit.record("paused" if paused else "resumed", OPERATOR, "the whole swarm")
        for held in store.assignments.find("closed IS NULL"):
            if paused:
                post.halt(store, held.role)
            else:
                post.nudge(store, held)


def stop(workspace: Workspace) -> None:
    """End the daemon, every role and the tmux server. Worktrees, mail and gates are kept."""
    store = workspace.store
    with store.transaction():
        store.remember(lock.STOPPED, "yes")
        store.audit.record("stop", OPERATOR, "stopped the swarm")
    _end_daemon(workspace)
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda seat: _stop_seat(workspace, seat), store.seats.find()))
    workspace.server.stop()
    end_orphans(workspace)


def _stop_seat(workspace: Workspace, seat: Seat) -> None:
    with seats.seat_lock(workspace, seat.name):
        seats.end_process(workspace.store.seats.get(seat.id))
        fields = {"halted": False, "relaunch": False, "excerpt": ""}
        seats.vacate(workspace.store, seat, RoleState.STOPPED, "the swarm is stopped", **fields)
        voice(workspace.store, seat.name, None)


def _end_daemon(workspace: Workspace) -> None:
    began = time.monotonic()
    while holder := lock.holder(workspace.state):
        workspace.store.remember(lock.EVICT, holder.token)
        waited = time.monotonic() - began
        if waited > 60:
            raise ForgeError(
                f"The daemon, process {holder.pid}, does not end. End it by hand, then stop again."
            )
        if waited > 20 and holder.mode is not lock.Mode.COCKPIT:
            with contextlib.suppress(ProcessLookupError):
                os.kill(holder.pid, signal.SIGKILL)
        time.sleep(0.03)
