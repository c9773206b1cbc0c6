"""Starts and ends a role's process."""

import contextlib
import os
import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from forge_tui import process
from forge_tui.agents.launch import Launch, LaunchSpec, prepare
from forge_tui.config.project import Config, Environment
from forge_tui.engine import assignments, confinement
from forge_tui.engine.check_runs import CheckRunner
from forge_tui.engine.sandbox_status import confines
from forge_tui.engine.settings import Settings
from forge_tui.engine.slots import Slot
from forge_tui.engine.workspace import Workspace, has_worktree, is_alive, mailbox_of
from forge_tui.environments import activation
from forge_tui.files import write_atomically
from forge_tui.locks import locked
from forge_tui.pipeline.mail import Holding
from forge_tui.pipeline.seat import RoleState, Seat
from forge_tui.pipeline.shared import is_shared
from forge_tui.repo import byline
from forge_tui.repo.git import Git
from forge_tui.repo.guard import guard_of
from forge_tui.repo.rescue import git_dir
from forge_tui.sandbox import logins
from forge_tui.sandbox.project import repository_of
from forge_tui.seats import agent_choice, folder_trust, shims, token_import, usage_limits
from forge_tui.seats.launch_config import LaunchConfig, launch_config_for, upcoming_stage, upcoming_task
from forge_tui.seats.seat_set_up import set_up_seat
from forge_tui.store import usage
from forge_tui.store.audit import DAEMON
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.store.store import Store


def seat_lock(workspace: Workspace, role: str) -> contextlib.AbstractContextManager[None]:
    """Return the lock that the daemon and commands hold while they start or end this role's process."""
    return locked(workspace.state / "locks" / f"{role}.lock")


def end_process(seat: Seat) -> None:
    """End the role's whole process tree, and return once it is gone."""
    if seat.mark:
        process.end_tree(seat.pid if is_alive(seat) else None, seat.mark)


def stop_seat(store: Store, seat: Seat, state: RoleState, reason: str, **fields: Any) -> Seat:
    """Record that the seat has no process. What it held goes back to its queue."""
    with store.transaction():
        assignments.suspend(store, seat.name)
        cleared = {"pid": None, "wakes": 0, "called": 0.0, "reminded": None, "resets_at": None, **fields}
        return store.seats.change(seat.id, state=state, reason=reason, since=time.time(), **cleared)


def launch(workspace: Workspace, settings: Settings, role: str, cancel: threading.Event) -> None:
    store = workspace.store
    with seat_lock(workspace, role):
        seat = workspace.seat(role)
        if seat.halted:
            return
        # Marked first, so that a daemon killed here does not leave the next one a crash to count.
        store.seats.change(seat.id, relaunch=True, obstructed=False)
        end_process(seat)
        stop_seat(store, seat, RoleState.STARTING, "its worktree is being set up", excerpt="")
    token_import.import_tokens(store, settings, seat)
    slot = _set_up_worktree(workspace, settings, seat, cancel)
    (pack, stage), task = upcoming_stage(workspace, settings, role), upcoming_task(workspace, role)
    choice = agent_choice.choose(store, settings, seat, stage, task)
    wanted = launch_config_for(settings, pack, stage, choice)
    carries_on = task is None or seat.context == task.id or not wanted.role.fresh_context
    session = seat.session if carries_on and wanted.digest == seat.recipe else None
    confine = confinement.RoleConfiner(workspace, settings.config, seat, wanted.backend)
    records = confine.records({**os.environ, **wanted.role.env})
    started, command = _command(workspace, settings.config, seat, wanted, session, records)
    command = confine(replace(command, env={**command.env, **slot.variables}))
    with seat_lock(workspace, role):
        if workspace.seat(role).halted:
            return
        # The mark is stored first, so that a daemon killed here leaves nothing that the next cannot find.
        # So is the backend, which must read a hook that comes before the launch is recorded.
        with store.transaction():
            agent_choice.record(store, settings, store.seats.get(seat.id), stage, task, choice)
            mark, agent = command.env[process.MARK], wanted.backend.name
            seat = store.seats.change(seat.id, mark=mark, agent=agent, launched=time.time(), hook=None)
            usage.begin_turn(store, role, seat.launched, task.id if task else None)
        pid = workspace.server.launch(role, command, workspace.state / "launch", settings.config.nice)
        _record_launch(store, seat, wanted, started, pid)


def _set_up_worktree(workspace: Workspace, settings: Settings, seat: Seat, cancel: threading.Event) -> Slot:
    path = Path(seat.worktree)
    if not has_worktree(seat):
        seat = workspace.store.seats.change(seat.id, furnished=False)
    workspace.worktrees.ensure(path, seat.branch, "HEAD")
    runner = CheckRunner(workspace, settings.config, cancel)
    log = workspace.state / "logs" / f"setup-{seat.name}.log"
    slot = set_up_seat(runner, seat, log)
    # A role that holds its task may have declared more since, and its worktree knows that.
    task = None if workspace.store.assignment(seat.name) else upcoming_task(workspace, seat.name)
    if settings.config.environment != Environment() and (task or seat.furnished):
        incoming = task and (task.commit or workspace.git.tip(task.target))
        runner.refresh_environment(path, log, incoming or "HEAD")
    return slot


def _command(
    workspace: Workspace,
    config: Config,
    seat: Seat,
    wanted: LaunchConfig,
    session: str | None,
    records: Mapping[str, str],
) -> tuple[Launch, process.Command]:
    worktree, folder = Path(seat.worktree), workspace.role_folder(seat.name)
    guard, prompt_file = guard_of(worktree), folder / "prompt.md"
    own_git_dir = guard.git_dir if guard else git_dir(Git(worktree))
    write_atomically(prompt_file, wanted.prompt)
    shims.install(folder / "bin")
    spec = LaunchSpec(
        role=seat.name,
        worktree=worktree,
        root=workspace.root,
        git_dir=own_git_dir,
        common_dir=workspace.location.common_dir,
        folder=folder,
        prompt_file=prompt_file,
        permissions=wanted.permissions,
        model=wanted.model,
        args=wanted.role.args,
        allow=wanted.allow,
        env={**wanted.role.env, **records},
        pass_env=wanted.role.pass_env,
        session=session,
        feedback_on_stop=wanted.feedback_on_stop,
        memory_tools=wanted.memory_tools,
        mailbox=seat.mailbox,
        confined=confines(workspace, config, is_shared(seat)),
        checks=wanted.checks,
        fenced=bool(wanted.networks),
        trusted=folder_trust.is_given(workspace.store, wanted.backend),
    )
    if spec.trusted and spec.confined:
        private = repository_of(workspace.location).role_folder(worktree)
        logins.trust_folders(wanted.backend.cli, private, (workspace.root, worktree))
    started = prepare(wanted.backend, spec, os.environ)
    if started.worktree_files:
        workspace.worktrees.exclude(f"/{name}" for name in started.worktree_files)
    stamp = f"{shims.helper_line()} stamp {seat.role}"
    activated = activation.variables(
        workspace.state, config.environment, workspace.root, worktree, started.env
    )
    own = {**started.env, **activated, **wanted.role.env}
    env = {
        **own,
        **byline.install(workspace.location, own_git_dir, folder, stamp, started.env),
        "PATH": f"{folder / 'bin'}{os.pathsep}{own.get('PATH', os.defpath)}",
        "SWARMFORGE_ROLE": seat.name,
        "FORGE_PROMPT_FILE": str(prompt_file),
        "FORGE_MAILBOX": str(mailbox_of(seat).top.path),
        "FORGE_ROOT": str(workspace.root),
    }
    return started, process.project_command(started.argv, worktree, env)


def _record_launch(store: Store, seat: Seat, wanted: LaunchConfig, started: Launch, pid: int) -> None:
    conversation = "resumed its conversation" if started.resumed else "with a fresh conversation"
    with store.transaction():
        held, now = store.assignment(seat.name), store.seats.get(seat.id)
        # A quick agent has reported its session, or taken a task, before its launch is recorded.
        reported = now.session if now.hook and now.session != seat.session else None
        store.seats.change(
            seat.id,
            pid=pid,
            birth=process.birth(pid),
            process_identity=process.identity(pid),
            relaunch=False,
            reason=f"started {conversation}",
            account=usage_limits.account(wanted.backend, wanted.role),
            places=token_import.places(wanted.backend, started.env),
            permissions=started.mode.value,
            recipe=wanted.digest,
            exit_status=None,
            resumed=started.resumed,
            session=reported or started.session,
            session_began=seat.session_began if started.resumed else seat.launched,
            context=(held.task if held else None) or (seat.context if started.resumed else None),
        )
        if held and held.state is Holding.OPEN:
            # Taken while it was being launched, so the new process may never have seen it.
            assignments.nudge(store, held)
        text = f"{seat.name} started as {wanted.backend.name}, {conversation}"
        how: dict[str, Any] = {"agent": wanted.backend.name, "model": wanted.model}
        store.audit.record(
            AuditKind.ROLE_STARTED, DAEMON, text, role=seat.name, pid=pid, resumed=started.resumed, **how
        )
        for warning in started.warnings:
            store.audit.record(AuditKind.ROLE_WARNING, DAEMON, warning, role=seat.name)
