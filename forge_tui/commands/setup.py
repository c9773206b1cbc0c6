"""Proposes and writes a project's first forge.toml, and lists the commands that wait for trust."""

import math
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from forge_tui.agents.backend import load_backends
from forge_tui.checks.detect import detect
from forge_tui.commands import convert
from forge_tui.config import dropin, packs, swarmforge
from forge_tui.config.project import FILE, FORMAT, Land, parse_config
from forge_tui.config.table import Table
from forge_tui.config.user import load_user
from forge_tui.engine import trust
from forge_tui.engine.settings import Settings, load_settings, settings_of
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ConfigError, ForgeError, suggest
from forge_tui.files import write_atomically
from forge_tui.pipeline.pack import Pack, StageKind
from forge_tui.pipeline.permissions import Permissions
from forge_tui.pipeline.risk import When
from forge_tui.repo.location import require_commits
from forge_tui.store.audit import OPERATOR
from forge_tui.store.audit_kinds import AuditKind

FIRST_PACK = "solo"
_PREFERRED = ("claude", "codex", "gemini", "copilot", "opencode")
_RUNS_IN_A_BUDGET = 10


@dataclass(frozen=True)
class ConfigProposal:
    text: str
    settings: Settings
    writes: tuple[Path, ...]
    notes: tuple[str, ...]
    pack_files: Mapping[Path, str]


def installed_agents() -> list[str]:
    backends = load_backends(load_user().named("agents"))
    names = dict.fromkeys((*_PREFERRED, *backends))
    return [name for name in names if shutil.which(backends[name].program)]


def pack_choices(workspace: Workspace) -> dict[str, str]:
    """Returns each pack's description by name. The pack to suggest comes first."""
    known = packs.known_packs(workspace.root)
    names = dict.fromkeys((FIRST_PACK, *(name for name in known if name != packs.GOAL)))
    return {name: packs.pack_table(known[name], workspace.root).word("description") for name in names}


def propose(
    workspace: Workspace,
    pack: str | None = None,
    agent: str | None = None,
    *,
    ask_before_landing: bool = False,
) -> ConfigProposal:
    """Detects the project's checks, and proposes a forge.toml for `write`. It changes nothing."""
    import tomlkit

    _require_unconfigured(workspace)
    packs.find_pack(pack or FIRST_PACK, workspace.root)
    backends = load_backends(load_user().named("agents"))
    if agent and agent not in backends:
        raise ConfigError(f'There is no agent "{agent}". {suggest(agent, backends)}')
    chosen = tomlkit.string(pack or FIRST_PACK).comment("`forge-tui pack list` shows the others")
    agent = agent or next(iter(installed_agents()), _PREFERRED[0])
    permissions = tomlkit.string(Permissions.AUTO.value).comment("any command, where a role is confined")
    land = tomlkit.string(Land.SQUASH.value).comment("one commit for each task")
    text, notes = _config_text(
        workspace, ask_before_landing, pack=chosen, agent=agent, permissions=permissions, land=land
    )
    settings = settings_of(parse_config(Table.parse(text, FILE), workspace.root))
    return _proposal(workspace, text, notes, settings, {})


def propose_conversion(workspace: Workspace, *, ask_before_landing: bool = False) -> ConfigProposal:
    """Proposes a forge.toml and packs that run a SwarmForge project as before, with its checks enforced."""
    root = workspace.root
    _require_unconfigured(workspace)
    conf = swarmforge.read_conf(root)
    settings, files = load_settings(root), convert.pack_files(conf, root)
    for path in filter(Path.exists, files):
        raise ForgeError(f"{path} exists already. Move it away to convert again.")
    if ask_before_landing:
        settings = replace(settings, pack=replace(settings.pack, review=When(always=True)))
    text, notes = _config_text(
        workspace, ask_before_landing, pack=dropin.PACK, roles=dropin.role_tables(conf)
    )
    return _proposal(workspace, text, notes, settings, files)


def lands_unasked(pack: Pack) -> bool:
    """Says whether finished work can be merged although the operator has not seen it."""
    gated = any(it.kind is StageKind.GATE and not it.when for it in pack.stages[pack.last_change + 1 :])
    return pack.has("merge") and not gated and not (pack.review and pack.review.always)


def what_lands(pack: Pack, branch: str | None) -> str:
    """Says what a pack does to the operator's branch, and whether it asks first."""
    branch = branch or "your branch"
    if lands_unasked(pack):
        return f"Work that passes the checks lands on {branch} without asking you."
    if pack.has("merge"):
        return f"Nothing lands on {branch} until you approve it."
    if pack.lands:
        return f"Nothing lands on {branch}: work becomes a pull request once you approve it."
    return "Nothing lands: this pack changes no branch of yours."


def write(workspace: Workspace, proposal: ConfigProposal) -> None:
    """Write forge.toml, and trust what it holds."""
    for path, text in {**proposal.pack_files, workspace.root / FILE: proposal.text}.items():
        write_atomically(path, text)
    settings = load_settings(workspace.root)
    commands = trust.config_commands if proposal.pack_files else trust.written_commands
    with workspace.store.transaction():
        workspace.store.audit.record(AuditKind.INIT, OPERATOR, f"wrote {FILE}")
        trust.accept(workspace, commands(settings))


def write_mutation_budget(workspace: Workspace, text: str, suite_seconds: float) -> str:
    """Give mutation the time of ten runs of the tests, in whole minutes, and return forge.toml's text.

    `text` is what `write` wrote. A file that has been edited since is left alone.
    """
    import tomlkit

    document, path = tomlkit.parse(text), workspace.root / FILE
    table = document.get("checks", {}).get("mutation")
    if table is None or not path.is_file() or path.read_bytes() != text.encode():
        return text
    seconds = 60 * max(1, math.ceil(_RUNS_IN_A_BUDGET * suite_seconds / 60))
    table["budget"] = tomlkit.integer(seconds).comment("seconds; a change that needs longer is sampled")
    write_atomically(path, tomlkit.dumps(document))
    return tomlkit.dumps(document)


def _require_unconfigured(workspace: Workspace) -> None:
    require_commits(workspace.git)
    if (workspace.root / FILE).exists():
        raise ForgeError(f"{workspace.root / FILE} exists already. Edit it, or remove it to start again.")


def _config_text(workspace: Workspace, ask_before_landing: bool, **keys: object) -> tuple[str, list[str]]:
    import tomlkit

    found = detect(workspace.root)
    document = tomlkit.document()
    document.update({"format": FORMAT, **keys, **found.keys})
    if ask_before_landing:
        document["review"] = {"always": True}
    return tomlkit.dumps(document), list(found.notes)


def _proposal(
    workspace: Workspace, text: str, notes: list[str], settings: Settings, files: Mapping[Path, str]
) -> ConfigProposal:
    first_time = () if workspace.state.exists() else ("forge.lock", "place.json", "place.lock")
    state = ("forge.db", *first_time, "bell/ring")
    writes = (workspace.root / FILE, *files, *(workspace.state / name for name in state))
    return ConfigProposal(
        text, settings, writes, (*notes, *settings.missing_programs(settings.pack)[:1]), files
    )


def untrusted(workspace: Workspace) -> list[str]:
    """Returns the commands of the config, the packs and the live tasks that wait for the operator's trust."""
    return trust.untrusted(workspace, trust.all_commands(workspace, load_settings(workspace.root)))
