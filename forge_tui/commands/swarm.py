"""Pauses, resumes and stops the swarm, which is a project's daemon and all its roles."""

import contextlib
import os
import signal
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from forge_tui.engine import assignments, daemon_lock
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.pipeline.seat import RoleState, Seat
from forge_tui.repo.location import NotARepository, locate_without_git
from forge_tui.seats.role_alerts import set_alert
from forge_tui.store.audit import OPERATOR
from forge_tui.store.audit_kinds import AuditKind

_PATIENCE, _GIVE_UP = 15, 60
"""Seconds before a daemon that does not end is killed, and before `stop` goes on without that."""


def pause(workspace: Workspace, paused: bool = True) -> None:
    """Interrupt every role and start nothing new; or carry on."""
    store = workspace.store
    with store.transaction():
        if paused == store.values.paused.get():
            return
        store.values.paused.set(paused)
        store.audit.record(AuditKind.PAUSED if paused else AuditKind.RESUMED, OPERATOR, "the whole swarm")
        for held in store.assignments.held():
            if paused:
                assignments.halt(store, held.role)
            else:
                assignments.nudge(store, held)


def find_to_stop(folder: Path) -> Workspace:
    """Find the workspace, even if git refuses the repository."""
    try:
        return Workspace.find(folder)
    except NotARepository:
        if (location := locate_without_git(folder)) and (found := Workspace(location)).state.is_dir():
            return found
        raise


def stop(workspace: Workspace) -> str | None:
    """End the daemon, every role and the tmux server. Worktrees, mail and gates are kept.

    They end whatever is wrong with the database or the repository. Returns what was wrong, if anything.
    """
    from forge_tui.engine.orphans import end_orphans
    from forge_tui.engine.teardown import tear_down_all

    _attempt(_ask_to_end, workspace)
    has_ended = _end_daemon(workspace)
    problem = _attempt(_stop_seats, workspace)
    workspace.server.stop()
    leftover = _attempt(end_orphans, workspace) or _attempt(tear_down_all, workspace)
    if not has_ended:
        raise ForgeError(
            "The roles are stopped, but the daemon does not end. End it by hand, then stop again."
        )
    return problem or leftover


def _attempt(step: Callable[[Workspace], None], workspace: Workspace) -> str | None:
    """Do a step, and return why it failed. A damaged database can raise any error."""
    try:
        step(workspace)
    except Exception as error:
        return str(error) or type(error).__name__
    return None


def _ask_to_end(workspace: Workspace) -> None:
    store = workspace.store
    # A daemon that hangs may hold the write lock.
    with store.waiting_at_most(1), store.transaction():
        store.values.stopped.set(True)
        if holder := daemon_lock.holder(workspace.state):
            store.values.evicted.set(holder.token)


def _end_daemon(workspace: Workspace) -> bool:
    """Wait for the daemon to end, and make it end if it does not. Returns whether it has."""
    began = time.monotonic()
    while holder := daemon_lock.holder(workspace.state):
        waited = time.monotonic() - began
        if waited > _GIVE_UP:
            return False
        asked = _attempt(_ask_to_end, workspace) is None
        in_cockpit = holder.mode is daemon_lock.Mode.COCKPIT
        if waited > _PATIENCE * (2 if in_cockpit else 1):
            _signal(holder.pid, signal.SIGKILL)
        elif not (in_cockpit or (asked and waited < 1)):
            _signal(holder.pid, signal.SIGTERM)
            _signal(holder.pid, signal.SIGCONT)
        time.sleep(0.03)
    return True


def _signal(pid: int, number: signal.Signals) -> None:
    if pid != os.getpid():
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def _stop_seats(workspace: Workspace) -> None:
    store = workspace.store
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda seat: _stop_seat(workspace, seat), store.seats.all()))
    with store.transaction():
        store.values.stopped.set(True)
        store.audit.record(AuditKind.STOP, OPERATOR, "stopped the swarm")


def _stop_seat(workspace: Workspace, seat: Seat) -> None:
    from forge_tui.engine import confinement
    from forge_tui.seats import left_settings, processes

    with processes.seat_lock(workspace, seat.name):
        processes.end_process(workspace.store.seats.get(seat.id))
        fields = {"halted": False, "relaunch": False, "excerpt": ""}
        processes.stop_seat(workspace.store, seat, RoleState.STOPPED, "the swarm is stopped", **fields)
        set_alert(workspace.store, seat.name, None)
        # A broken worktree must not keep the swarm from stopping.
        with contextlib.suppress(ForgeError, OSError):
            confinement.refresh(workspace)
            left_settings.set_aside(workspace, seat, spare_work=bool(workspace.store.assignment(seat.name)))


def is_stopped(workspace: Workspace) -> bool:
    return workspace.store.values.stopped.get()
