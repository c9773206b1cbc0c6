"""The command palette: every action of the focused panel and its screen, and every task, goal and gate."""

from collections.abc import Sequence

from rich.cells import cell_len
from textual.content import Content

from forge_tui.cockpit.actions.common import EVERYWHERE
from forge_tui.cockpit.actions.home import LIST
from forge_tui.cockpit.actions.offers import Offer
from forge_tui.cockpit.dialogs.picker import Choice, Picker
from forge_tui.cockpit.glyphs import IDLE, line
from forge_tui.cockpit.home.cells import fit
from forge_tui.commands.finding import Findable


def palette(offers: Sequence[Offer], places: Sequence[Choice] = ()) -> Picker:
    named = [each for each in offers if not each.action.numbered and each.scope is not LIST]
    own = {each.action.name for each in named if each.scope is not EVERYWHERE} | {"palette"}
    named = [each for each in named if each.scope is not EVERYWHERE or each.action.name not in own]
    named = list({(each.action.name, each.action.label): each for each in named}.values())
    working = [Choice(_label(each), each.run) for each in named if not each.why_not]
    disabled = [Choice(_label(each), each.run) for each in named if each.why_not]
    return Picker(
        "Commands, tasks, goals and gates" if places else "Commands", [*working, *places, *disabled]
    )


def place_label(found: Findable) -> Content:
    name = fit(found.name, max(27, min(cell_len(found.name) + 1, 200)))
    return Content.assemble(name, (f"{found.kind} ", "$accent"), line(found.about, IDLE))


def _label(offer: Offer) -> Content:
    name = Content(f"{offer.action.label:<16} ")
    key = Content.styled(f"{offer.keys[0] if offer.keys else '':<10}", "$accent")
    if offer.why_not:
        return Content.assemble(name, key, line(f"Not now: {offer.why_not}")).stylize(IDLE)
    return Content.assemble(name, key, line(offer.action.help))
