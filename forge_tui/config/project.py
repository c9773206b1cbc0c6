"""Reads a project's forge.toml into a `Config`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from pathlib import Path, PurePosixPath
from typing import Any

from forge_tui.config import dropin, swarmforge
from forge_tui.config.counts import MOST_SEATS
from forge_tui.config.network import Network, read_network
from forge_tui.config.risk import read_when
from forge_tui.config.swarmforge import Conf
from forge_tui.config.table import Table
from forge_tui.config.triggers import Trigger, read_triggers
from forge_tui.errors import ConfigError
from forge_tui.pipeline.permissions import Permissions
from forge_tui.pipeline.risk import When

FILE = "forge.toml"
FORMAT = 1
FOLDER = ".forge"
"""Beside forge.toml: the project's own packs, articles and role prompts."""
PACKAGE_MANAGER = re.compile(r"(pnpm|yarn)@\d[\w.-]*")

_SHARED_ROLE_KEYS = ("permissions", "allow", "env", "pass_env", "fresh_context", "fallback", "escalate_to")
_KEYS = (
    "format",
    "pack",
    "agent",
    "target",
    "finish",
    "land",
    "flow",
    "max_files",
    "nice",
    "sandbox",
    "sandbox_paths",
    "network",
    "allow_hosts",
    "setup",
    "setup_timeout",
    "teardown",
    "warm_checkouts",
    *_SHARED_ROLE_KEYS,
)
_WARM_CHECKOUTS = 8
_TABLES = (
    "roles",
    "agents",
    "checks",
    "supervision",
    "budget",
    "prices",
    "memory",
    "hosting",
    "environment",
    "review",
    "triggers",
)


class NoConfig(ConfigError):
    """The repository has not been set up."""


class Finish(StrEnum):
    """What becomes of a pack's closing `merge`."""

    MERGE = "merge"
    PULL_REQUEST = "pull-request"


class Land(StrEnum):
    """What a task's landing adds to the target's history."""

    FAST_FORWARD = "fast-forward"
    SQUASH = "squash"
    MERGE = "merge"


class SandboxMode(StrEnum):
    AUTO = "auto"
    REQUIRED = "required"
    OFF = "off"


@dataclass(frozen=True)
class RoleSettings:
    agent: str = ""
    model: str = ""
    args: tuple[str, ...] = ()
    prompt: str = ""
    permissions: Permissions = Permissions.ALLOWLIST
    allow: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    pass_env: tuple[str, ...] = ()
    fresh_context: bool = True
    # These two stay out of the `repr`, since a role is relaunched when that changes.
    fallback: tuple[str, ...] = field(default=(), repr=False)
    escalate_to: str = field(default="", repr=False)


@dataclass(frozen=True)
class Supervision:
    """Times are in seconds."""

    wake_retry: float = 4
    wake_tries: int = 4
    remind_after: float = 30
    stuck_after: float = 900
    unknown_after: float = 20
    restart_delay: float = 3
    max_restarts: int = 3
    auto_resume: bool = True
    keep_awake: bool = True
    rest_after: float = 120


@dataclass(frozen=True)
class Budget:
    """Zero is no limit."""

    task_tokens: int = 0
    task_dollars: float = 0
    day_tokens: int = 0
    day_dollars: float = 0


@dataclass(frozen=True)
class Environment:
    """What each checkout is given before `setup` runs."""

    python: tuple[str, ...] = ()
    """The folders of the Python projects. Each gets a `.venv`, and the first one's is on PATH."""
    packages: tuple[str, ...] = ()
    """Python packages that the checks need and the project does not declare."""
    install: str = ""
    """A command that installs the Python dependencies, in place of the one that is worked out."""
    package_manager: str = ""
    """The pnpm or yarn to use where a commit pins none."""


@dataclass(frozen=True)
class Config:
    root: Path
    table: Table
    pack: str
    agent: str
    target: str
    finish: Finish
    nice: int
    sandbox: SandboxMode
    sandbox_paths: tuple[str, ...]
    setup: str
    setup_timeout: float
    defaults: RoleSettings
    roles: Mapping[str, RoleSettings]
    supervision: Supervision
    budget: Budget
    memory_words: int
    conf: Conf | None = None
    """Set when the project is SwarmForge's, and has no forge.toml."""
    environment: Environment = Environment()
    warm_checkouts: int = _WARM_CHECKOUTS
    review: When | None = None
    land: Land = Land.FAST_FORWARD
    counts: Mapping[str, int] = field(default_factory=dict)
    """Apart from `roles`, because a change of those relaunches the role."""
    teardown: str = ""
    network: Network = field(default_factory=Network)
    """What forge.toml says. The user's config may add to it."""
    triggers: tuple[Trigger, ...] = ()

    def count(self, role: str) -> int:
        return self.counts.get(role, 1)

    def role(self, name: str) -> RoleSettings:
        return self.roles.get(name, self.defaults)


def load_config(root: Path) -> Config:
    if not (root / FILE).exists() and (root / swarmforge.FILE).exists():
        return _dropped_in(root)
    if not (root / FILE).exists():
        raise NoConfig(f"{root} has no {FILE}. Run `forge-tui init` to write one.")
    return parse_config(Table.read(root / FILE, FILE), root)


def _dropped_in(root: Path) -> Config:
    conf = swarmforge.read_conf(root)
    data = {"pack": dropin.PACK, "roles": dropin.role_tables(conf)}
    config = parse_config(Table(data, swarmforge.FILE), root)
    roles = {name: replace(role, allow=dropin.TEST_COMMANDS) for name, role in config.roles.items()}
    return replace(config, roles=roles, conf=conf)


def parse_config(table: Table, root: Path) -> Config:
    table.format(FORMAT)
    table.only(_KEYS + _TABLES)
    defaults = _role(table, RoleSettings())
    roles = table.named("roles")
    for role in roles.values():
        role.only(["count", *(key.name for key in fields(RoleSettings))])
    table.table("memory").only(["words"])
    return Config(
        root=root,
        table=table,
        pack=table.word("pack", "solo"),
        agent=table.word("agent", "claude"),
        target=table.word("target"),
        finish=table.choice("finish", Finish.MERGE),
        land=table.choice("land", Land.FAST_FORWARD),
        nice=table.integer("nice", 10, most=19),
        sandbox=table.choice("sandbox", SandboxMode.AUTO),
        sandbox_paths=table.words("sandbox_paths"),
        network=read_network(table),
        setup=table.word("setup"),
        teardown=table.word("teardown"),
        setup_timeout=table.number("setup_timeout", 900, least=1),
        warm_checkouts=table.integer("warm_checkouts", _WARM_CHECKOUTS, most=64),
        defaults=defaults,
        roles={name: _role(role, defaults) for name, role in roles.items()},
        counts={name: role.integer("count", 1, least=1, most=MOST_SEATS) for name, role in roles.items()},
        supervision=Supervision(**_numbers(table.table("supervision"), Supervision)),
        budget=Budget(**_numbers(table.table("budget"), Budget)),
        memory_words=table.table("memory").integer("words", 300),
        environment=_environment(table.table("environment")),
        triggers=read_triggers(table),
        review=read_when(table.table("review")),
    )


def _environment(table: Table) -> Environment:
    table.only(key.name for key in fields(Environment))
    folders = [PurePosixPath(folder) for folder in table.words("python")]
    if any(folder.is_absolute() or {"..", ".git"} & set(folder.parts) for folder in folders):
        raise table.error(
            "python", f'"python"{table.where} must list folders of the repository, such as ".".'
        )
    manager = table.word("package_manager")
    if manager and not PACKAGE_MANAGER.fullmatch(manager):
        problem = f'"package_manager"{table.where} must be pnpm or yarn with a version, such as "pnpm@10".'
        raise table.error("package_manager", problem)
    for key in ("packages", "install"):
        if key in table and not folders:
            raise table.error(key, f'"{key}"{table.where} is for Python projects. Add python = ["."].')
    return Environment(tuple(map(str, folders)), table.words("packages"), table.word("install"), manager)


def _role(table: Table, inherited: RoleSettings) -> RoleSettings:
    env = table.table("env")
    return RoleSettings(
        agent=table.word("agent") if table.path else "",
        model=table.word("model"),
        args=table.texts("args"),
        prompt=table.word("prompt"),
        permissions=table.choice("permissions", inherited.permissions),
        allow=inherited.allow + table.words("allow"),
        env={**inherited.env, **{name: env.text(name) for name in env.data}},
        pass_env=inherited.pass_env + table.words("pass_env"),
        fresh_context=table.flag("fresh_context", inherited.fresh_context),
        fallback=table.words("fallback") if "fallback" in table else inherited.fallback,
        escalate_to=table.word("escalate_to") if "escalate_to" in table else inherited.escalate_to,
    )


def _numbers(table: Table, kind: type[Supervision | Budget]) -> dict[str, Any]:
    table.only(key.name for key in fields(kind))
    readers: dict[object, Callable[[str], object]] = {
        bool: table.flag,
        int: table.integer,
        float: table.number,
    }
    return {key.name: readers[key.type](key.name) for key in fields(kind) if key.name in table}
