"""Examines the machine, the repository and the config for anything that would stop a task."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from forge_tui.agents.launch import billing_warnings
from forge_tui.agents.own_sandbox import own_sandbox_problem
from forge_tui.checks.changes import is_source
from forge_tui.commands.agent_versions import examine_version
from forge_tui.commands.cost_diagnosis import examine_costs
from forge_tui.commands.diagnosis import Diagnosis as Diagnosis
from forge_tui.commands.diagnosis import Level as Level
from forge_tui.commands.network import examine_network
from forge_tui.commands.phone.diagnosis import examine_phone
from forge_tui.commands.repository_health import examine_repository
from forge_tui.commands.trial.advice import on_unmeasured
from forge_tui.commands.triggers import examine_triggers
from forge_tui.config.prompts import WORD_LIMIT
from forge_tui.engine import daemon_lock, sandbox_status, trust
from forge_tui.engine.settings import Settings, is_configured, load_settings
from forge_tui.engine.swarmforge.quality_tools import with_detected_checks
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.pipeline.pack import Pack, Stage
from forge_tui.pipeline.permissions import Permissions
from forge_tui.repo import settings as git_settings
from forge_tui.repo import ssh_signing
from forge_tui.repo.location import require_commits
from forge_tui.seats.launch_config import launch_config_for
from forge_tui.text import count
from forge_tui.tmux.server import tmux_problem

_FOR_SOURCE = ("coverage", "crap", "mutation")
_FOR_FEATURES = ("acceptance", "gherkin-mutation")
_OPTIONAL = ("lint", "types", "build", "imports", "qa", "sections")
"""Packs name these in case a project has them. One that has none lacks nothing."""
_TOLD_WITH_TESTS = ("tests", "red-green")


def examine(folder: Path) -> list[Diagnosis]:
    found = [_verdict("tmux", tmux_problem(), "installed")]
    step = "git"
    try:
        version = git_settings.version()
        old = tuple(map(int, re.findall(r"\d+", version)[:2])) < git_settings.OLDEST_GIT
        advice = "Install {}.{} or newer.".format(*git_settings.OLDEST_GIT)
        found.append(_verdict(step, f"{version} is too old. {advice}" if old else None, version))
        step = "repository"
        workspace = Workspace.find(folder)
        require_commits(workspace.git)
        found += _repository(workspace)
        step = "config"
        settings = load_settings(workspace.root)
        found += [
            *examine_repository(workspace, settings.pack),
            *_config(workspace, settings),
            *_agents(workspace, settings),
            *examine_costs(workspace, settings),
            *examine_triggers(workspace, settings),
        ]
        step = "sandbox"
        sandbox_status.require(workspace, settings)
        sandbox = sandbox_status.status(workspace, settings)
        found.append(Diagnosis(step, Level.OK if sandbox.confined else Level.WARNING, sandbox.sentence))
        found += examine_network(workspace, settings)
        found += _own_sandboxes(settings, confined=sandbox.confined)
        found += _signing(workspace, settings, confined=sandbox.confined)
        found += examine_phone(workspace, settings)
    except ForgeError as error:
        found.append(Diagnosis(step, Level.ERROR, str(error), error.exit_code))
    return found


def _verdict(name: str, problem: str | None, fine: str, level: Level = Level.ERROR) -> Diagnosis:
    return (
        Diagnosis(name, level, problem, int(level is Level.ERROR))
        if problem
        else Diagnosis(name, Level.OK, fine)
    )


def _repository(workspace: Workspace) -> Iterator[Diagnosis]:
    yield Diagnosis("repository", Level.OK, str(workspace.root))
    author = git_settings.author(workspace.git)
    problem = (
        None if author else "git does not know who you are. Set user.name and user.email with `git config`."
    )
    yield _verdict("author", problem, (author or "").rpartition(">")[0] + ">")
    holder = daemon_lock.holder(workspace.state)
    yield Diagnosis(
        "daemon", Level.OK, f"process {holder.pid}, in the {holder.mode}" if holder else "not running"
    )


def _config(workspace: Workspace, settings: Settings) -> Iterator[Diagnosis]:
    pack = settings.pack
    yield Diagnosis(
        "config", Level.OK, f"pack {pack.name}: {' → '.join(stage.name for stage in pack.stages)}"
    )
    missing = trust.untrusted(workspace, trust.all_commands(workspace, settings))
    problem = f"{count(len(missing), 'command')} not trusted yet. Run `forge-tui trust`." if missing else None
    yield _verdict("trust", problem, "every command is trusted", Level.WARNING)
    yield from _checks(workspace, pack)
    if settings.config.conf:
        yield _quality_tools(workspace, with_detected_checks(settings))
    for stage in pack.stages:
        if (words := len(stage.prompt.split())) > WORD_LIMIT:
            yield Diagnosis("prompt", Level.WARNING, f"{stage.name} reads {words} words at every launch")


def _checks(workspace: Workspace, pack: Pack) -> Iterator[Diagnosis]:
    """Names the checks that the pack would skip, if this project has anything for them to measure."""
    yield from on_unmeasured(pack)
    files = workspace.git.files("HEAD")
    has_features = any(path.endswith(".feature") for path in files)
    unused = (*_OPTIONAL, *_TOLD_WITH_TESTS, *(() if has_features else _FOR_FEATURES))
    wanted = [name for name in pack.all_checks if pack.checks.get(name, {}).get("enabled", True)]
    if unset := [name for name in wanted if name not in unused and not is_configured(pack, name)]:
        matters = any(map(is_source, files)) or any(name not in _FOR_SOURCE for name in unset)
        level = Level.WARNING if matters else Level.OK
        yield Diagnosis("checks", level, f"not configured, so skipped: {', '.join(unset)}")


def _quality_tools(workspace: Workspace, settings: Settings) -> Diagnosis:
    """Says whether the checks that stand in for SwarmForge's tools will measure anything."""
    names = ("tests", *_FOR_SOURCE)
    problem = None
    if unset := [name for name in names if not is_configured(settings.pack, name)]:
        problem = (
            f"no command was found for {', '.join(unset)}, so they measure nothing for the roles. "
            "Run `forge-tui init --from-swarmforge`, and set them in forge.toml."
        )
    elif trust.untrusted(workspace, trust.config_commands(settings)):
        problem = f"{', '.join(names)} measure nothing for the roles until you run `forge-tui trust`."
    return _verdict("checks", problem, f"the roles can run {', '.join(names)}", Level.WARNING)


def _agents(workspace: Workspace, settings: Settings) -> Iterator[Diagnosis]:
    pack = settings.pack
    yield from (Diagnosis("agent", Level.ERROR, problem, 1) for problem in settings.missing_programs(pack))
    trusted = not trust.untrusted(workspace, trust.written_commands(settings))
    for stage in {settings.backend(stage).name: stage for stage in pack.stages if stage.is_role}.values():
        backend = settings.backend(stage)
        if backend.bundled and not backend.tested:
            yield Diagnosis("agent", Level.WARNING, f"{backend.name} follows its docs and is untested")
        yield from (Diagnosis("agent", Level.OK, note) for note in backend.notes)
        if not settings.missing_programs(replace(pack, stages=(stage,))):
            yield _installed(settings, stage, trusted=trusted)
        yield from (
            Diagnosis("billing", Level.WARNING, text) for text in billing_warnings(backend, os.environ)
        )
    for role in settings.pack.roles:
        if settings.config.role(role).permissions is Permissions.BYPASS:
            yield Diagnosis("permissions", Level.WARNING, f"{role} bypasses its CLI's permissions")


def _signing(workspace: Workspace, settings: Settings, *, confined: bool) -> Iterator[Diagnosis]:
    roles = map(settings.config.role, settings.pack.roles)
    signs = all("SSH_AUTH_SOCK" in role.pass_env for role in roles) and not confined
    if ssh_signing.lacks_key(workspace.git, os.environ if signs else {}):
        text = (
            "Roles' commits are not signed, because your SSH key needs ssh-agent and roles do not get it. "
            'An unconfined role signs with pass_env = ["SSH_AUTH_SOCK"], and could then push as you.'
        )
        yield Diagnosis("signing", Level.WARNING, text)


def _own_sandboxes(settings: Settings, *, confined: bool) -> list[Diagnosis]:
    problems = []
    for stage in (stage for stage in settings.pack.stages if stage.is_role):
        mode = launch_config_for(settings, settings.pack, stage).permissions.in_effect(confined=confined)
        problems.append(own_sandbox_problem(settings.backend(stage), mode, confined=confined))
    return [Diagnosis("sandbox", Level.WARNING, text) for text in dict.fromkeys(problems) if text]


def _installed(settings: Settings, stage: Stage, *, trusted: bool) -> Diagnosis:
    """Reports on a role's agent CLI. One that forge.toml customises is not run until it is trusted."""
    backend, config = settings.backend(stage), settings.config
    env = config.role(stage.name).env
    may_run = trusted or not (env or config.table.named("agents"))
    if may_run and backend.version_args and "{" not in backend.program:
        return examine_version(backend, config.root, env)
    return Diagnosis("agent", Level.OK, f"{backend.name} runs {backend.program}")
