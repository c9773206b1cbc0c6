"""Uses a project on another machine: each command is one request to the forge-tui there, over ssh."""

import contextlib
import hashlib
import os
import typing
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Concatenate, NoReturn

from forge_tui.config.folders import state_folder
from forge_tui.config.forge import Project, forge_settings
from forge_tui.config.ssh_address import Host
from forge_tui.config.user import load_user, user_file
from forge_tui.engine.workspace import Arguments, Value, Workspace
from forge_tui.errors import ConfigError, ForgeError
from forge_tui.pipeline.gate import Gate
from forge_tui.projects import ssh, wire
from forge_tui.projects.far_verbs import (
    MARK,
    PROTOCOL,
    SERVE,
    VERBS,
    Greeting,
    Outcome,
    Reply,
    Request,
    Shown,
)
from forge_tui.store.store import Store
from forge_tui.text import one_line
from forge_tui.version import VERSION

LONGEST_PROBLEM = 4000
_READING, _CHANGING = 45.0, 120.0
"""How many seconds a request may take. A dead link is noticed far sooner, by ssh."""
_NOT_RUNNABLE = (126, 127)
_GARBLED = "whose reply is not understood"
_VERBS = {(f"forge_tui.{verb.module}", verb.function): verb for verb in VERBS}


class OtherVersion(ForgeError):
    """The two machines' releases do not understand each other."""


class FarWorkspace(Workspace):
    """Stands for a repository on another machine. Its files are out of reach, so commands go through `run`.

    Make one for each dialog or screen. It remembers the gate that was read there, and each change whose
    reply was lost.
    """

    is_far = True

    def __init__(self, project: Project) -> None:
        assert project.host, "a project on this machine has a plain workspace"
        self.project, self.host = project, project.host
        self._shown: Shown | None = None
        self._unanswered: dict[str, str] = {}

    def __getattr__(self, name: str) -> NoReturn:
        if name in ("location", "root", "state", "git", "worktrees"):
            raise self._out_of_reach()
        raise AttributeError(name)

    @cached_property
    def draft_store(self) -> Store:
        folder = kept_for(self.project)
        folder.parent.mkdir(parents=True, exist_ok=True)
        return Store(folder)

    def run(
        self,
        command: Callable[Concatenate[Workspace, Arguments], Value],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Value:
        value = self.ask(command, *args, **kwargs)
        if self._shown is None and isinstance(gate := getattr(value, "gate", None), Gate):
            self._shown = Shown.of(gate)
        return value

    def ask(self, command: Callable[..., Value], /, *args: object, **kwargs: object) -> Value:
        """Have the far side run one of `VERBS`. It supplies the first argument, a workspace or a project."""
        if (verb := _VERBS.get((command.__module__, command.__name__))) is None:
            raise self._out_of_reach()
        request = Request(verb.name, self.project.name, str(self.project.path), args, kwargs)
        reply = self._change(request) if verb.changes else _exchange(self.host, request, _READING)
        if reply.outcome is not Outcome.DONE:
            kind = ConfigError if reply.outcome is Outcome.BAD_INPUT else ForgeError
            raise kind(f"On {self.host}: {reply.problem[:LONGEST_PROBLEM]}")
        try:
            value: Value = wire.read(typing.get_type_hints(command)["return"], reply.value)
        except wire.Unreadable:
            done = "It was done. " if verb.changes else ""
            raise OtherVersion(done + _mismatch(self.host, reply.version, _GARBLED)) from None
        return value

    def cockpit_argv(self) -> list[str]:
        return ssh.terminal_argv(self.host, [_program(self.host), "-C", str(self.project.path)])

    def _change(self, request: Request) -> Reply:
        """Send a change. Until its reply has come, sending it again repeats its token."""
        key = wire.dump(request)
        in_doubt = key in self._unanswered
        request = replace(request, token=self._unanswered.get(key) or os.urandom(16).hex(), shown=self._shown)
        for _ in range(2):
            try:
                reply = _exchange(self.host, request, _CHANGING)
            except ssh.LinkCut:
                in_doubt, self._unanswered[key] = True, request.token
            except ssh.Unreachable as error:
                if not in_doubt:
                    raise ssh.Unreachable(f"Nothing was sent. {error}") from None
                break
            else:
                if reply.outcome is Outcome.DONE:
                    self._unanswered.pop(key, None)
                return reply
        raise ssh.LinkCut(
            f"The link to {self.host} was cut before it answered, so this may have arrived. "
            "Send it again when the link is back: it is done only once."
        )

    def _out_of_reach(self) -> ForgeError:
        return ForgeError(f"{self.project.name} is on {self.host}. Open its cockpit for that.")


def kept_for(project: Project) -> Path:
    """The folder on this machine that has a far project's unsent drafts and its last status."""
    return state_folder() / "far" / hashlib.sha256(project.address.encode()).hexdigest()[:16]


def _program(host: Host) -> str:
    return forge_settings(load_user()).programs.get(host.name) or "forge-tui"


def _exchange(host: Host, request: Request, timeout: float) -> Reply:
    done = ssh.run(host, [_program(host), *SERVE], timeout, wire.dump(request).encode())
    _, marked, rest = done.output.rpartition(MARK.encode())
    if not marked:
        raise _why_no_reply(host, done)
    text, version = rest.partition(b"\n")[0], "of an unknown version"
    with contextlib.suppress(wire.Unreadable):
        greeting: Greeting = wire.load(Greeting, text)
        version = greeting.version
        if greeting.protocol != PROTOCOL:
            age = "newer" if greeting.protocol > PROTOCOL else "older"
            raise OtherVersion(_mismatch(host, version, f"which speaks a protocol that is {age}"))
        reply: Reply = wire.load(Reply, text)
        if reply.outcome is Outcome.NOT_UNDERSTOOD:
            raise OtherVersion(_mismatch(host, version, "which cannot do this from another machine"))
        return reply
    raise OtherVersion(_mismatch(host, version, _GARBLED))


def _why_no_reply(host: Host, done: ssh.Finished) -> ForgeError:
    program = _program(host)
    if done.code in _NOT_RUNNABLE:
        return ConfigError(
            f"{host} cannot run {program}: a command over ssh does not get the PATH of a login. Install "
            f'forge-tui there, or give its place in {user_file()}:\n[forge.hosts."{host.name}"]\n'
            'program = "~/.local/bin/forge-tui"'
        )
    if done.code == ConfigError.exit_code:
        _, named, version = ssh.run(host, [program, "--version"], _READING).output.rpartition(b"forge-tui ")
        if named:
            why = "which is too old to be used from another machine"
            return OtherVersion(_mismatch(host, version.decode(errors="replace"), why))
    return ForgeError(f"{program} on {host} ended with status {done.code} and no reply. {done.complaint}")


def _mismatch(host: Host, version: str, why: str) -> str:
    version = one_line(version, 40)
    ours = f"another build of {VERSION}" if version == VERSION else VERSION
    return (
        f"{host} runs forge-tui {version}, {why}. This machine has {ours}. "
        "Install the same on both; until then, only its own cockpit works."
    )
