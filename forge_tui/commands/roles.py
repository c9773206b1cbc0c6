"""Kills, restarts, interrupts and messages one role. Each returns a sentence that says what is kept."""

import contextlib
import os
import time
from pathlib import Path

from forge_tui.engine import assignments, daemon_lock, seating, transitions
from forge_tui.engine.settings import load_settings
from forge_tui.engine.workspace import Workspace, has_worktree, is_alive
from forge_tui.errors import ConfigError, ForgeError, suggest
from forge_tui.pipeline.mail import Mail
from forge_tui.pipeline.move import send_back
from forge_tui.pipeline.seat import RoleState, Seat
from forge_tui.pipeline.shared import is_shared
from forge_tui.repo import rescue
from forge_tui.repo.git import Git
from forge_tui.seats.launch_config import upcoming_stage
from forge_tui.seats.role_alerts import set_alert
from forge_tui.store.audit import OPERATOR
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.text import clean, one_line
from forge_tui.tmux.client import Client

_START_WAIT = 15.0
_INTERRUPT_WAIT = 0.5


def find(workspace: Workspace, name: str) -> Seat:
    if seat := workspace.store.seat(name):
        return seat
    settings = load_settings(workspace.root)
    known = {seat.name for seat in seating.planned(workspace, settings)}
    if name not in known:
        raise ForgeError(f'There is no role "{one_line(name)}". {suggest(name, known)}')
    seating.arrange(workspace, settings)
    return workspace.seat(name)


def kill(workspace: Workspace, name: str) -> str:
    """Ends the role's whole process tree, and waits for that. It stays stopped until it is restarted."""
    _end(
        workspace,
        find(workspace, name),
        AuditKind.ROLE_KILLED,
        RoleState.STOPPED,
        halted=True,
        relaunch=False,
    )
    return f"Killed {name}. Its worktree, commits and mail are kept; restart it to carry on."


def restart(workspace: Workspace, name: str) -> str:
    """Restarts a role, and waits a little for the daemon to say whether the conversation was resumed."""
    before = find(workspace, name)
    _end(workspace, before, AuditKind.ROLE_RESTARTED, RoleState.STARTING, halted=False, relaunch=True)
    kept, deadline = "Its worktree and mail are kept", time.monotonic() + _START_WAIT
    while (seat := workspace.store.seats.get(before.id)).relaunch:
        watched = daemon_lock.holder(workspace.state)
        if not watched or time.monotonic() > deadline:
            when = "; `forge-tui role show` tells how it went" if watched else " as soon as a daemon runs"
            return f"Restarting {name}{when}. {kept}, and its conversation where its CLI can."
        time.sleep(0.05)
    if seat.launched == before.launched or (seat.pid is None and seat.state is RoleState.BLOCKED):
        raise ForgeError(f"{name} did not start: {seat.excerpt or seat.reason}\n{kept}.")
    if seat.resumed:
        return f"Restarted {name}, and resumed its conversation. {kept}."
    again = ", and it is given its task again" if workspace.store.assignment(name) else ""
    return f"Restarted {name} with a fresh conversation. {kept}{again}."


def interrupt(workspace: Workspace, name: str) -> str:
    from forge_tui.agents.state import Activity
    from forge_tui.seats.keyboard import Keyboard

    store, seat, settings = workspace.store, find(workspace, name), load_settings(workspace.root)
    backend = settings.backends.get(seat.agent)
    if not (backend and is_alive(seat)):
        raise ForgeError(f"{name} is not running, so there is nothing to interrupt.")
    kept = "Its process, conversation, worktree and task are kept."
    with Client(workspace.server) as client:
        pane = client.panes().get(name)
        if pane is None:
            raise ForgeError(f"{name} has lost its pane. Restart it.")
        state = Keyboard(store, client, backend).look(seat, pane).verdict.state
        if state is Activity.IDLE and not backend.interrupt_keys:
            return f"{name} is idle, so there was no turn to interrupt. {kept}"
        with store.transaction():
            # The operator wants it to stop, so no reminder starts it again.
            held = store.assignment(name)
            store.seats.change(seat.id, reminded=held.id if held else None)
            store.audit.record(AuditKind.ROLE_INTERRUPTED, OPERATOR, name, role=name)
        client.keys(pane.id, *(backend.interrupt_keys or ("C-c",)))
        if not backend.interrupt_keys and _exits_soon(seat):
            status = client.panes().get(name, pane).exit_status
            again = status != 0 and seat.crashes < settings.config.supervision.max_restarts
            return (
                f"Ctrl-C ended {name}: [agents.{backend.name}] has no interrupt_keys. Its worktree and task "
                f"are kept; {'it restarts by itself' if again else 'restart it to carry on'}."
            )
    return f"Interrupted {name}. {kept}"


def _exits_soon(seat: Seat) -> bool:
    deadline = time.monotonic() + _INTERRUPT_WAIT
    while is_alive(seat) and time.monotonic() < deadline:
        time.sleep(0.02)
    return not is_alive(seat)


def resume(workspace: Workspace, name: str) -> str:
    """Stop waiting for a usage limit, for every role on this one's account."""
    from forge_tui.seats import usage_limits

    store, seat = workspace.store, find(workspace, name)
    with store.transaction():
        held_up = usage_limits.holders(store.seats.all(), seat.account)
        if not held_up:
            raise ForgeError(f"{name} is not waiting for a usage limit.")
        for other in held_up:
            usage_limits.lift(store, other)
        store.audit.record(AuditKind.ROLE_RESUMED, OPERATOR, name, role=name)
    return f"{name} and the roles on its account are woken if they have work. Everything is kept."


def discard(workspace: Workspace, name: str) -> str:
    """Throw away the role's attempt at what it holds, and have it start that again with a fresh context."""
    store, seat = workspace.store, find(workspace, name)
    _end(workspace, seat, AuditKind.ROLE_DISCARDED, RoleState.STOPPED, halted=True, relaunch=False)
    held, saved = store.assignment(name), None
    task = store.tasks.get(held.task) if held and held.task else None
    # In a shared flow the checkout outlives the task, and may be the operator's own.
    own = not is_shared(seat)
    if own and has_worktree(seat):
        start = (task.commit if task else None) or "HEAD"
        saved = rescue.reset(Git(Path(seat.worktree)), name, seat.branch, start)
    with store.transaction():
        if task and held:
            earlier = store.mail.get(held.mail[0]).body.removeprefix(task.text).strip()
            text = f"{earlier}\n\nThe operator discarded the last attempt. Start again.".strip()
            transitions.decide(
                workspace, task, lambda now, pack: send_back(now, pack, now.stage, "(Operator)", text)
            )
        if saved:
            store.audit.record(
                AuditKind.RESCUED, OPERATOR, f"discarded work is at {saved}", role=name, ref=saved
            )
        store.seats.change(seat.id, halted=False, relaunch=True, session=None, state=RoleState.STARTING)
    if not own:
        return f"Reset {name}'s conversation. Its files are left alone, and its task and mail are kept."
    kept = f"The discarded work is kept at {saved}" if saved else "There was no unsaved work to keep"
    return f"Reset {name}'s worktree and conversation. {kept}; its task and mail are kept."


def message(workspace: Workspace, name: str, text: str) -> str:
    """Sends a role a message. It is attached to what the role holds, so it never waits behind a task."""
    store, seat, text = workspace.store, find(workspace, name), clean(text).strip()
    if not text:
        raise ConfigError("The message is empty.")
    with store.transaction():
        if held := store.assignment(seat.name):
            assignments.attach(store, held, f"MESSAGE from the operator:\n{text}")
        else:
            assignments.send(workspace, Mail(seat.name, "(Operator)", text, priority=0, personal=True))
        store.audit.record(AuditKind.MESSAGE, OPERATOR, f"to {name}: {text}", role=name)
    return f"Sent. {name} is woken for it as soon as it is idle."


def prompt(workspace: Workspace, name: str, pack: str | None = None) -> str:
    settings = load_settings(workspace.root)
    if pack is None:
        return upcoming_stage(workspace, settings, find(workspace, name).name)[1].prompt
    stages = {stage.name: stage for stage in reversed(settings.pack_named(pack).stages) if stage.is_role}
    if name not in stages:
        raise ForgeError(f'Pack "{pack}" has no role "{one_line(name)}". {suggest(name, stages)}')
    return stages[name].prompt


def attach_argv(workspace: Workspace, name: str) -> list[str]:
    return workspace.server.attach_argv(find(workspace, name).name)


def set_typing(workspace: Workspace, name: str | None) -> None:
    """Record which pane this process's operator has the keyboard in, so that no wake-up is typed there."""
    store, me = workspace.store, os.getpid()
    with store.transaction():
        for seat in store.seats.all():
            if seat.name == name or seat.typist == me:
                store.seats.change(seat.id, typist=me if seat.name == name else None)


def _end(
    workspace: Workspace, seat: Seat, kind: AuditKind, state: RoleState, *, halted: bool, relaunch: bool
) -> None:
    from forge_tui.seats import processes, token_import, usage_limits

    store = workspace.store
    with processes.seat_lock(workspace, seat.name):
        with store.transaction():
            # Halted first, so that the daemon does not take the death for a crash.
            seat = store.seats.change(seat.id, halted=True)
            held = store.assignment(seat.name)
            task = store.tasks.get(held.task) if held and held.task else None
            store.audit.record(kind, OPERATOR, seat.name, task, role=seat.name)
        processes.end_process(seat)
        # A broken config must not keep a role from being killed; its next launch reads the rest.
        with contextlib.suppress(ConfigError):
            token_import.import_tokens(store, load_settings(workspace.root), seat)
        with store.transaction():
            usage_limits.lift(store, store.seats.get(seat.id))
            reason = "restarted by the operator" if relaunch else "killed by the operator"
            processes.stop_seat(
                store, seat, state, reason, halted=halted, relaunch=relaunch, crashes=0, excerpt=""
            )
            set_alert(store, seat.name, None)
