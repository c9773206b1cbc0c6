"""Reads the project's and the user's config whole, and checks it before anything starts."""

import difflib
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from forge_tui import process
from forge_tui.agents.backend import Backend, load_backends
from forge_tui.agents.prices import load_prices
from forge_tui.checks.catalog import build, hidden_folder, is_hidden
from forge_tui.checks.changes import Changes, Screened
from forge_tui.checks.context import NotApplicable, NotConfigured
from forge_tui.config import dropin, packs
from forge_tui.config.counts import count_problem
from forge_tui.config.forge import forge_settings
from forge_tui.config.network import accept_user_network
from forge_tui.config.project import Config, RoleSettings, load_config
from forge_tui.config.table import Table
from forge_tui.config.user import load_user
from forge_tui.errors import ConfigError, suggest
from forge_tui.hosting.settings import HostingSettings
from forge_tui.notify import Targets, load_targets
from forge_tui.pipeline.pack import Flow, Pack, Stage
from forge_tui.repo.git import Git


@dataclass(frozen=True)
class Settings:
    config: Config
    user: Table
    backends: Mapping[str, Backend]
    pack: Pack
    """The default pack."""
    targets: Targets
    routes: Mapping[str, Pack] = field(default_factory=dict)
    """The packs that a SwarmForge conf makes."""

    def pack_named(self, name: str | None) -> Pack:
        if name and name in self.routes:
            return self.routes[name]
        return load_pack(packs.find_pack(name, self.config.root), self.config) if name else self.pack

    def usable_pack(self, name: str | None) -> Pack:
        """The pack of this name, if its roles' agents are installed; with no name, the default one."""
        pack = self.pack_named(name)
        if name and (missing := self.missing_programs(pack)):
            raise ConfigError("\n".join(missing))
        return pack

    def role_at(self, stage: Stage) -> RoleSettings:
        """The role's settings at this stage. An agent that was chosen for the task gives way to no other."""
        role = self.config.role(stage.name)
        if not stage.chosen_agent:
            return role
        if stage.chosen_agent != (role.agent or stage.agent or self.config.agent):
            role = replace(role, model="", args=())  # Both were written for another CLI.
        model = stage.chosen_model or role.model
        return replace(role, agent=stage.chosen_agent, model=model, fallback=(), escalate_to="")

    def backend(self, stage: Stage) -> Backend:
        name = self.role_at(stage).agent or stage.agent or self.config.agent
        if name not in self.backends:
            hint = suggest(name, self.backends)
            raise ConfigError(f'Role "{stage.name}" uses the unknown agent "{name}". {hint}')
        return self.backends[name]

    def missing_programs(self, pack: Pack) -> list[str]:
        """A sentence for each role whose agent is not installed."""
        problems = {}
        for stage in pack.stages:
            if stage.is_role and not self.is_installed(self.backend(stage), stage):
                backend = self.backend(stage)
                problems[stage.name] = (
                    f'Role "{stage.name}" uses agent "{backend.name}", but the program {backend.program} '
                    "is not installed or not on PATH. Install it, or set another agent in forge.toml."
                )
        return list(problems.values())

    def is_installed(self, backend: Backend, stage: Stage) -> bool:
        program = backend.program
        if "{" in program:
            return True
        path = self.config.role(stage.name).env.get("PATH")
        return bool(shutil.which(self.config.root / program if "/" in program else program, path=path))


def load_settings(root: Path) -> Settings:
    return settings_of(load_config(root))


def settings_of(config: Config) -> Settings:
    user = load_user()
    accept_user_network(user)
    for table in (user, config.table):
        load_prices(table.table("prices"))
    forge_settings(user)
    process.withhold(HostingSettings.parse(config.table.table("hosting")).token_env)
    backends = load_backends({**user.named("agents"), **config.table.named("agents")})
    if config.conf:
        dropin.require_backends(config.conf, backends)
        routes = dropin.packs_of(config.conf, config.root)
        return Settings(
            config, user, backends, routes[dropin.PACK], load_targets(user.table("notify")), routes
        )
    for table in (config.table, *config.table.named("roles").values()):
        if "agent" in table and (name := table.word("agent")) not in backends:
            raise table.error("agent", f'there is no agent "{name}". {suggest(name, backends)}')
        for name in set(table.words("fallback")) - backends.keys():
            raise table.error("fallback", f'there is no agent "{name}". {suggest(name, backends)}')
    try:
        folder = packs.find_pack(config.pack, config.root)
    except ConfigError as error:
        raise config.table.error("pack", str(error)) from None
    settings = Settings(config, user, backends, load_pack(folder, config), load_targets(user.table("notify")))
    _refuse_mistyped_roles(settings)
    _check_trigger_packs(settings)
    return settings


def load_pack(folder: Path, config: Config, table: Table | None = None) -> Pack:
    """Read and check a pack. `table` stands in for its pack.toml, to judge an edit before it is saved."""
    table = table or packs.pack_table(folder, config.root)
    pack = packs.parse_pack(table, folder, config)
    for role, count in config.counts.items():
        if problem := count_problem(
            role, count, pack.flow if role in pack.roles else Flow.ISOLATED, pack.roles
        ):
            raise config.table.named("roles")[role].error("count", problem)
    for name, check in packs.check_tables(table, config).items():
        build(name, check)
        if is_hidden(name, check) and hidden_folder(check, config.root) not in hidden_folders(config):
            raise check.error(
                "folder", f'set "folder"{check.where} in forge.toml, so that sandboxes hide it.'
            )
    return pack


def hidden_folders(config: Config) -> tuple[Path, ...]:
    """The folders of the project's hidden tests."""
    checks = config.table.named("checks").items()
    return tuple(hidden_folder(table, config.root) for name, table in checks if is_hidden(name, table))


def check_settings(pack: Pack) -> dict[str, Table]:
    return {name: Table(data, path=("checks", name)) for name, data in pack.checks.items()}


def checks_ahead(pack: Pack, index: int) -> tuple[str, ...]:
    """The checks that will really run on the work of the role at this stage, up to its landing."""
    return tuple(name for name in pack.checks_from(index) if is_configured(pack, name))


def is_configured(pack: Pack, name: str) -> bool:
    """Whether a check is switched on, and has the settings that it cannot run without."""
    tables = check_settings(pack)
    table = tables.get(name) or Table({}, path=("checks", name))
    check = build(name, table)
    try:
        if isinstance(check, Screened):
            check.screen(tables, _EmptyCommit(Git(Path()), None, ""))
    except NotConfigured:
        return False
    except NotApplicable:
        pass
    return table.flag("enabled", True)


class _EmptyCommit(Changes):
    """A commit with no file, so that a check can be screened without reading a repository."""

    tracked = ()


def _check_trigger_packs(settings: Settings) -> None:
    for trigger in settings.config.triggers:
        try:
            pack = settings.pack_named(trigger.pack)
        except ConfigError as error:
            raise trigger.table.error("pack", str(error)) from None
        if pack.reviews:
            problem = f"the pack {pack.name} reviews a pull request, and a trigger has none. Name another."
            raise trigger.table.error("pack", problem)


def _refuse_mistyped_roles(settings: Settings) -> None:
    """Refuse a [roles.NAME] table that nearly names a role. Any other name may be for another pack."""
    config, roles = settings.config, settings.pack.roles
    for name in config.roles:
        if name in roles or not difflib.get_close_matches(name, roles, cutoff=0.8):
            continue
        if not any(
            (folder / "roles" / f"{name}.md").exists() for folder in packs.known_packs(config.root).values()
        ):
            raise config.table.table("roles").error(
                name, f'there is no role "{name}". {suggest(name, roles)}'
            )
