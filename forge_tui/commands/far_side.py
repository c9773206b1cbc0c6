"""Answers one request that forge-tui on another machine sends over ssh."""

import contextlib
import importlib
import inspect
import os
import typing
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from forge_tui.config.forge import Project
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ConfigError, ForgeError
from forge_tui.locks import locked
from forge_tui.projects import wire
from forge_tui.projects.far_verbs import MARK, PROTOCOL, VERBS, Outcome, Reply, Request, Shown, Verb
from forge_tui.projects.status import workspace_of


def serve(raw: bytes) -> str:
    """Carry out the request, and return what is to be printed."""
    try:
        reply = _answer(wire.load(Request, raw))
    except wire.Unreadable:
        reply = wire.dump(Reply(Outcome.NOT_UNDERSTOOD))
    except Exception as error:
        # A damaged database can raise anything, and the other machine is owed a reply.
        outcome = Outcome.BAD_INPUT if isinstance(error, ConfigError) else Outcome.REFUSED
        reply = wire.dump(Reply(outcome, problem=str(error) or type(error).__name__))
    return MARK + reply


def function_of(verb: Verb) -> Callable[..., Any]:
    function: Callable[..., Any] = getattr(importlib.import_module(f"forge_tui.{verb.module}"), verb.function)
    return function


def _answer(request: Request) -> str:
    verb = next((it for it in VERBS if it.name == request.verb), None)
    if verb is None or request.protocol != PROTOCOL or (verb.changes and not request.token):
        raise wire.Unreadable
    # A role's command is refused by its folder, but this one names its project in the request.
    if "FORGE_MAILBOX" in os.environ:
        raise ForgeError("this command is the operator's. From a role's pane, use forge-agent.")
    function, project = function_of(verb), Project(request.name, Path(request.path).expanduser())
    if next(iter(typing.get_type_hints(function).values())) is Project:
        return _reply_of(_bound(function, project, request))
    workspace = workspace_of(project)
    command = _bound(function, workspace, request)
    return _change_once(workspace, request, command) if verb.changes else _reply_of(command)


def _bound(function: Callable[..., Any], first: object, request: Request) -> Callable[[], object]:
    """Give the function the request's arguments, each read as the type that it declares."""
    try:
        bound = inspect.signature(function).bind(first, *request.args, **request.kwargs)
    except TypeError:
        raise wire.Unreadable from None
    hints = typing.get_type_hints(function)
    for name in list(bound.arguments)[1:]:
        bound.arguments[name] = wire.read(hints[name], bound.arguments[name])
    return partial(function, *bound.args, **bound.kwargs)


def _reply_of(command: Callable[[], object]) -> str:
    return wire.dump(Reply(Outcome.DONE, command()))


def _change_once(workspace: Workspace, request: Request, command: Callable[[], object]) -> str:
    """Carry out a change, or repeat its reply if it has been carried out."""
    store = workspace.store
    store.audit.ssh_client = os.environ.get("SSH_CONNECTION", "").partition(" ")[0] or "an unknown address"
    receipt = store.values.receipt(request.token)
    # The first sending may still be at work when the second arrives.
    with locked(workspace.state / "far-side.lock"):
        if reply := receipt.get():
            return reply
        if shown := request.shown:
            gate = store.gates.lookup(shown.gate)
            if gate is None or Shown.of(gate) != shown:
                raise ForgeError(f"Gate {shown.gate} is not the one that you read. Open it again.")
        reply = _reply_of(command)
        # The change is made, so the operator must hear that even if the disk has no room for a receipt.
        with contextlib.suppress(Exception):
            receipt.set(reply)
        return reply
