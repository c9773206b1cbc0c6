"""The command palette: every action of the focused panel and its screen, by name."""

from collections.abc import Sequence

from textual.content import Content

from forge_tui.cockpit.actions.common import EVERYWHERE
from forge_tui.cockpit.actions.home import LIST
from forge_tui.cockpit.actions.offers import Offer
from forge_tui.cockpit.dialogs.picker import Choice, Picker
from forge_tui.cockpit.glyphs import IDLE, line


def palette(offers: Sequence[Offer]) -> Picker:
    named = [each for each in offers if not each.action.numbered and each.scope is not LIST]
    own = {each.action.name for each in named if each.scope is not EVERYWHERE} | {"palette"}
    named = [each for each in named if each.scope is not EVERYWHERE or each.action.name not in own]
    named.sort(key=lambda each: bool(each.why_not))
    return Picker("Commands", [Choice(_label(each), each.run) for each in named])


def _label(offer: Offer) -> Content:
    name = Content(f"{offer.action.label:<16} ")
    key = Content.styled(f"{offer.keys[0] if offer.keys else '':<10}", "$accent")
    if offer.why_not:
        return Content.assemble(name, key, line(f"Not now: {offer.why_not}")).stylize(IDLE)
    return Content.assemble(name, key, line(offer.action.help))
