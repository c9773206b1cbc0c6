"""Writing a first forge.toml."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from forge_tui.agents.backend import load_backends
from forge_tui.config import packs
from forge_tui.config.project import FILE, FORMAT, parse_config
from forge_tui.config.table import Table
from forge_tui.config.user import load_user
from forge_tui.daemon import trust
from forge_tui.daemon.settings import Settings, settings_of
from forge_tui.daemon.workspace import Workspace
from forge_tui.errors import ConfigError, ForgeError, suggest
from forge_tui.files import write_atomically
from forge_tui.repo.location import require_commits
from forge_tui.store.audit import OPERATOR

FIRST_PACK = "solo"
_PREFERRED = ("claude", "codex", "gemini", "copilot", "opencode")


@dataclass(frozen=True)
class Proposal:
    text: str
    settings: Settings
    writes: tuple[Path, ...]
    notes: tuple[str, ...]


def installed_agents() -> list[str]:
    backends = load_backends(load_user().named("agents"))
    names = dict.fromkeys((*_PREFERRED, *backends))
    return [name for name in names if shutil.which(backends[name].program)]


def pack_choices(workspace: Workspace) -> dict[str, str]:
    """Each pack's description, the one to suggest first."""
    known = packs.known_packs(workspace.root)
    names = dict.fromkeys((FIRST_PACK, *known))
    return {name: packs.pack_table(known[name], workspace.root).word("description") for name in names}


def propose(workspace: Workspace, pack: str | None = None, agent: str | None = None) -> Proposal:
    """What `write` would do. It changes nothing."""
    import tomlkit

    from forge_tui.checks.detect import detect

    require_commits(workspace.git)
    if (workspace.root / FILE).exists():
        raise ForgeError(f"{workspace.root / FILE} exists already. Edit it, or remove it to start again.")
    packs.find_pack(pack or FIRST_PACK, workspace.root)
    backends = load_backends(load_user().named("agents"))
    if agent and agent not in backends:
        raise ConfigError(f'There is no agent "{agent}". {suggest(agent, backends)}')
    found, agent = detect(workspace.root), agent or next(iter(installed_agents()), _PREFERRED[0])
    document = tomlkit.document()
    chosen = tomlkit.string(pack or FIRST_PACK).comment("`forge-tui pack list` shows the others")
    document.update(format=FORMAT, pack=chosen, agent=agent)
    if found.setup:
        document["setup"] = found.setup
    if found.checks:
        document["checks"] = found.checks
    text = tomlkit.dumps(document)
    settings = settings_of(parse_config(Table.parse(text, FILE), workspace.root))
    state = (
        ("forge.db", "forge.lock", "bell/ring") if not workspace.state.exists() else ("forge.db", "bell/ring")
    )
    writes = (workspace.root / FILE, *(workspace.state / name for name in state))
    return Proposal(text, settings, writes, (*found.notes, *settings.missing_programs(settings.pack)[:1]))


def write(workspace: Workspace, proposal: Proposal) -> None:
    """Write forge.toml, and trust what it holds."""
    write_atomically(workspace.root / FILE, proposal.text)
    with workspace.store.transaction():
        workspace.store.audit.record("init", OPERATOR, f"wrote {FILE}")
        trust.accept(workspace, trust.written_commands(proposal.settings))
