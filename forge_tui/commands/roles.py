"""What the operator can do to one role. Each command returns a sentence that says what it keeps."""

import os
from pathlib import Path

from forge_tui.daemon import ledger, lock, post
from forge_tui.daemon.settings import load_settings
from forge_tui.daemon.supervision import seats
from forge_tui.daemon.supervision.concerns import voice
from forge_tui.daemon.supervision.recipe import upcoming_stage
from forge_tui.daemon.workspace import Workspace, has_worktree
from forge_tui.errors import ConfigError, ForgeError, suggest
from forge_tui.pipeline.letter import Mail
from forge_tui.pipeline.move import send_back
from forge_tui.pipeline.seat import RoleState, Seat
from forge_tui.repo import rescue
from forge_tui.repo.git import Git
from forge_tui.store.audit import OPERATOR
from forge_tui.text import clean, one_line
from forge_tui.tmux.client import Client


def find(workspace: Workspace, name: str) -> Seat:
    if seat := workspace.store.seat(name):
        return seat
    known = {*load_settings(workspace.root).pack.roles, *(seat.name for seat in workspace.store.seats.find())}
    if name not in known:
        raise ForgeError(f'There is no role "{one_line(name)}". {suggest(name, known)}')
    return workspace.seat(name)


def kill(workspace: Workspace, name: str) -> str:
    """Returns once the role's whole process tree is gone. It stays stopped until it is restarted."""
    _end(workspace, find(workspace, name), "role_killed", RoleState.STOPPED, halted=True, relaunch=False)
    return f"Killed {name}. Its worktree, commits and mail are kept; restart it to carry on."


def restart(workspace: Workspace, name: str) -> str:
    _end(workspace, find(workspace, name), "role_restarted", RoleState.STARTING, halted=False, relaunch=True)
    when = "" if lock.holder(workspace.state) else " as soon as a daemon runs"
    return f"Restarting {name}{when}. Its worktree and mail are kept, and its conversation where its CLI can."


def interrupt(workspace: Workspace, name: str) -> str:
    seat = find(workspace, name)
    backend = load_settings(workspace.root).backends.get(seat.agent)
    if not (backend and seats.is_alive(seat)):
        raise ForgeError(f"{name} is not running, so there is nothing to interrupt.")
    with Client(workspace.server) as client:
        if pane := client.panes().get(name):
            client.keys(pane.id, *backend.interrupt_keys)
    workspace.store.audit.record("role_interrupted", OPERATOR, name, role=name)
    return f"Interrupted {name}. Its process, conversation, worktree and task are kept."


def discard(workspace: Workspace, name: str) -> str:
    """Throw away the role's attempt at what it holds, and have it start that again with a fresh context."""
    store, seat = workspace.store, find(workspace, name)
    _end(workspace, seat, "role_discarded", RoleState.STOPPED, halted=True, relaunch=False)
    held, saved = store.assignment(name), None
    task = store.tasks.get(held.task) if held and held.task else None
    if has_worktree(seat):
        start = (task.commit if task else None) or "HEAD"
        saved = rescue.reset(Git(Path(seat.worktree)), name, seat.branch, start)
    with store.transaction():
        if task and held:
            earlier = store.mail.get(held.mail[0]).body.removeprefix(task.text).strip()
            text = f"{earlier}\n\nThe operator discarded the last attempt. Start again.".strip()
            ledger.decide(
                workspace, task, lambda now, pack: send_back(now, pack, now.stage, "(Operator)", text)
            )
        if saved:
            store.audit.record("rescued", OPERATOR, f"discarded work is at {saved}", role=name, ref=saved)
        store.seats.change(seat.id, halted=False, relaunch=True, session=None, state=RoleState.STARTING)
    kept = f"The discarded work is kept at {saved}" if saved else "There was no unsaved work to keep"
    return f"Reset {name}'s worktree and conversation. {kept}; its task and mail are kept."


def message(workspace: Workspace, name: str, text: str) -> str:
    """Mail from the operator. It joins what the role holds, so it never has to wait behind a task."""
    store, seat, text = workspace.store, find(workspace, name), clean(text).strip()
    if not text:
        raise ConfigError("The message is empty.")
    with store.transaction():
        if held := store.assignment(seat.name):
            post.attach(store, held, f"MESSAGE from the operator:\n{text}")
        else:
            post.send(workspace, Mail(seat.name, "(Operator)", text, priority=0))
        store.audit.record("message", OPERATOR, f"to {name}: {text}", role=name)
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
        for seat in store.seats.find():
            if seat.name == name or seat.typist == me:
                store.seats.change(seat.id, typist=me if seat.name == name else None, pasted="")


def _end(
    workspace: Workspace, seat: Seat, kind: str, state: RoleState, *, halted: bool, relaunch: bool
) -> None:
    store = workspace.store
    with seats.seat_lock(workspace, seat.name):
        with store.transaction():
            # Halted first, so that the daemon does not take the death for a crash.
            seat = store.seats.change(seat.id, halted=True)
            held = store.assignment(seat.name)
            task = store.tasks.get(held.task) if held and held.task else None
            store.audit.record(kind, OPERATOR, seat.name, task, role=seat.name)
        seats.end_process(seat)
        with store.transaction():
            reason = "restarted by the operator" if relaunch else "killed by the operator"
            seats.vacate(store, seat, state, reason, halted=halted, relaunch=relaunch, crashes=0, excerpt="")
            voice(store, seat.name, None)
