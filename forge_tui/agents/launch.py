"""Builds the command line, the environment and the settings files with which a role is launched."""

import json
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from forge_tui.agents.allowlist import allowed_commands, file_commands, stem
from forge_tui.agents.backend import Backend, Layer
from forge_tui.agents.caches import open_caches
from forge_tui.agents.environment import billing_warnings, inherit
from forge_tui.agents.own_sandbox import own_sandbox_problem
from forge_tui.agents.project_tools import project_tools
from forge_tui.agents.records import is_session
from forge_tui.agents.settings import write_settings
from forge_tui.agents.template import fill, fill_all, merge
from forge_tui.config.table import read_text
from forge_tui.pipeline.permissions import Permissions

__all__ = ["Launch", "LaunchSpec", "billing_warnings", "prepare", "session_from_hook"]


@dataclass(frozen=True)
class LaunchSpec:
    role: str
    worktree: Path
    root: Path
    git_dir: Path
    common_dir: Path
    folder: Path
    """The role's own folder outside the worktree, for its prompt, settings and plugins."""
    prompt_file: Path
    permissions: Permissions
    model: str = ""
    args: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    """Command lines that run without asking, besides git and the helpers."""
    env: Mapping[str, str] = field(default_factory=dict)
    pass_env: tuple[str, ...] = ()
    session: str | None = None
    """A conversation to resume."""
    feedback_on_stop: bool = False
    memory_tools: tuple[str, ...] = ()
    """MCP tools to pre-approve. With none, no MCP server is started."""
    mailbox: str = ".swarmforge/handoffs"
    """Relative to the worktree."""
    confined: bool = False
    """The caller starts it in a sandbox."""
    checks: tuple[str, ...] = ()
    """The command lines of the project's checks. Their tools are allowed in any usual spelling."""
    trusted: bool = False
    """The operator has told this CLI, in a role's pane, that they trust the repository."""
    fenced: bool = False
    """It reaches only listed hosts."""

    @property
    def mode(self) -> Permissions:
        return self.permissions.in_effect(confined=self.confined)


@dataclass(frozen=True)
class Launch:
    argv: tuple[str, ...]
    env: Mapping[str, str]
    session: str | None
    """None until a hook reports it, for a CLI that picks its own."""
    resumed: bool
    worktree_files: tuple[str, ...]
    """Settings that the CLI reads only from the worktree. The caller keeps them out of commits."""
    warnings: tuple[str, ...] = ()
    """What the role was meant to get and did not, for the operator."""
    mode: Permissions = Permissions.ALLOWLIST
    """The permissions in effect."""


def prepare(backend: Backend, spec: LaunchSpec, inherited: Mapping[str, str]) -> Launch:
    """Write the launch's settings and say how to start it. It sends no prompt, so it costs no tokens."""
    base = inherit(backend, inherited, spec.pass_env)
    values = _values(backend, spec)
    own = {name: fill(text, values) for name, text in backend.always.env.items() if isinstance(text, str)}
    resumed = bool(backend.resume) and backend.records.has(
        spec.session or "", {**base, **own, **spec.env}, spec.worktree, role=spec.role
    )
    words = (*backend.command, *backend.new_session, *backend.always.args, *own.values())
    fresh = str(uuid.uuid4()) if any("{session}" in word for word in words) else None
    session = spec.session if resumed else fresh
    values["session"] = session or ""

    added: dict[str, Any] = {}
    filled = (fill_all(vars(layer), values | extra) for layer, extra in _layers(backend, spec, base))
    for layer in {repr(layer): layer for layer in filled}.values():
        added = merge(added, layer)
    head = (
        *backend.command,
        *(backend.resume if resumed else backend.new_session),
        *(backend.model if spec.model else ()),
    )
    env = {name: text if isinstance(text, str) else json.dumps(text) for name, text in added["env"].items()}
    written = write_settings(added["files"], spec.folder, spec.worktree)
    if not all(written.values()):
        files = merge(added["files"], fill_all(backend.when["fallback"].files, values))
        written = write_settings(files, spec.folder, spec.worktree)
    return Launch(
        argv=(*fill_all(head, values), *added["args"], *spec.args),
        env={**base, **env, **spec.env},
        session=session,
        resumed=resumed,
        worktree_files=tuple(name for name, done in written.items() if done),
        warnings=tuple(_warnings(backend, spec, written)),
        mode=spec.mode,
    )


def session_from_hook(backend: Backend, payload: Mapping[str, Any]) -> str | None:
    if any(pattern.search(json.dumps(payload)) for pattern in backend.side_sessions):
        return None
    return next((payload[key] for key in backend.session_field if is_session(payload.get(key))), None)


def _warnings(backend: Backend, spec: LaunchSpec, written: Mapping[str, bool]) -> Iterator[str]:
    table = f"[agents.{backend.name}]"
    for name in (name for name, done in written.items() if not done):
        yield f"{name} is the project's own, so {backend.name} lacks the role's settings. See docs/agents.md."
    if spec.model and not backend.takes_model:
        yield f'{table} has no way to pass on the model "{spec.model}". Add model = ["--model", "{{model}}"].'
    if problem := own_sandbox_problem(backend, spec.mode, confined=spec.confined):
        yield problem
    if spec.permissions is Permissions.READ_ONLY and backend.when[spec.permissions].is_empty:
        yield f"{table} does not say how to run read-only, so the role can write. Add when.read-only.args."


def _values(backend: Backend, spec: LaunchSpec) -> dict[str, str]:
    paths = ("worktree", "root", "git_dir", "common_dir", "folder", "prompt_file")
    return {
        **{name: str(getattr(spec, name)) for name in paths},
        "role": spec.role,
        "model": spec.model,
        "prompt": read_text(spec.prompt_file),
        "mailbox": str(spec.worktree / spec.mailbox),
        "stop": "stop" if spec.feedback_on_stop and backend.has_stop_hook else "idle",
    }


def _layers(
    backend: Backend, spec: LaunchSpec, inherited: Mapping[str, str]
) -> Iterator[tuple[Layer, dict[str, str]]]:
    yield backend.always, {}
    yield from _allowances(backend, spec, {**inherited, **spec.env})
    if spec.trusted:
        yield backend.when["trusted"], {}
    if spec.fenced:
        yield backend.when["fenced"], {}
    if spec.feedback_on_stop:
        yield backend.when["feedback"], {}
    if spec.memory_tools:
        yield backend.when["memory"], {}
    for tool in spec.memory_tools:
        yield backend.when["tool"], {"tool": tool}
    # Last, so that its refusals win in a CLI where the last matching rule counts.
    if spec.mode is Permissions.AUTO and backend.when[spec.mode].is_empty:
        yield backend.when[Permissions.BYPASS], {}
    else:
        yield backend.when[spec.mode], {}


def _allowances(
    backend: Backend, spec: LaunchSpec, env: Mapping[str, str]
) -> Iterator[tuple[Layer, dict[str, str]]]:
    """A layer for each command that runs without asking, and for each cache that it may write."""
    tools, may_write = project_tools(spec.root, spec.checks), spec.mode is Permissions.ALLOWLIST
    lines = (*spec.allow, *tools.runners, *(tools.others if may_write else ()))
    for command in allowed_commands(spec.mode, lines):
        yield backend.when["command"], {"command": command, "stem": stem(command)}
    for command in file_commands(spec.mode):
        yield backend.when["file-command"], {"command": command}
    if may_write and not backend.when["cache"].is_empty:
        for folder in open_caches(tools.caches, env, confined=spec.confined):
            yield backend.when["cache"], {"cache": str(folder)}
