"""Finds the agents and packs that the guided set-up offers, and words its questions."""

from dataclasses import dataclass

from textual.content import Content

from forge_tui.cockpit.glyphs import DONE, IDLE, NEEDS_YOU, line, plain
from forge_tui.commands import packs, setup
from forge_tui.commands.setup import ConfigProposal
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline.pack import Pack, StageKind
from forge_tui.repo.location import require_commits
from forge_tui.text import count

_AGENT = "Which agent should play the roles? Each role can have its own later."
_NO_AGENT = (
    "No agent CLI is installed, and no task can run without one. Install one of these and sign in to it, "
    "then look again. To watch forge-tui work with no account, leave and run `forge-tui demo`."
)
PACK = "Which stages should a task go through? Any task can choose another pack."
REVIEW = "Nothing is written yet. Writing this file trusts and tries its commands."


@dataclass(frozen=True)
class SetupOffer:
    agents: dict[str, bool]
    """Whether each is installed; those that are come first."""
    packs: dict[str, Pack]
    branch: str | None = None
    """Where work would land."""

    @classmethod
    def find(cls, workspace: Workspace) -> "SetupOffer":
        require_commits(workspace.git)
        installed = setup.installed_agents()
        config = packs.default_config(workspace.root)
        names = dict.fromkeys((*installed, config.agent, *packs.agent_names(config)))
        valid = {
            it.name: it.pack for it in packs.listing(workspace.root) if it.pack and _takes_tasks(it.pack)
        }
        order = sorted(valid, key=lambda name: _place(valid[name]))
        agents = {name: name in installed for name in names}
        return cls(agents, {name: valid[name] for name in order}, workspace.git.branch())

    @property
    def question(self) -> Content:
        return plain(_AGENT) if any(self.agents.values()) else plain(f"! {_NO_AGENT}", NEEDS_YOU)

    def agent_rows(self) -> list[tuple[str, Content]]:
        marks = {True: line("✓ installed", DONE), False: line("– not found on PATH", IDLE)}
        return _numbered({name: marks[found] for name, found in self.agents.items()})

    def pack_rows(self) -> list[tuple[str, Content]]:
        return _numbered({name: line(pack.description) for name, pack in self.packs.items()})


def review(proposal: ConfigProposal) -> Content:
    if found := list(proposal.settings.config.table.named("checks")):
        checks = line(f"✓ Checks found in this project: {', '.join(found)}.", DONE)
    else:
        checks = line("! No checks were found in this project.", NEEDS_YOU)
    notes = [line(f"! {count(len(proposal.notes), 'note')} below the file.", NEEDS_YOU)]
    return Content("\n").join([plain(REVIEW), checks, *(notes if proposal.notes else ())])


def _numbered(rows: dict[str, Content]) -> list[tuple[str, Content]]:
    """Gives the first nine rows the digit that picks them."""
    return [
        (name, plain(f"{n if n < 10 else ' '} ", IDLE) + plain(f"{name:12} ", "bold") + about)
        for n, (name, about) in enumerate(rows.items(), 1)
    ]


def _takes_tasks(pack: Pack) -> bool:
    """Says whether a pack can be the default. One for goals or for reviews takes no plain task."""
    return not pack.reviews and pack.plan_gate is None


def _place(pack: Pack) -> tuple[bool, bool, int]:
    """Gives the order of packs: the suggested one, then those that land work, the shorter first."""
    lands = any(stage.kind is StageKind.ACTION for stage in pack.stages)
    return pack.name != setup.FIRST_PACK, not lands, len(pack.stages)
