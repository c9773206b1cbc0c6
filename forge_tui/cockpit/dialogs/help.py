"""The help dialog, which lists the keys that work here."""

from collections.abc import Sequence
from itertools import groupby

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Static

from forge_tui.cockpit.actions.common import EVERYWHERE
from forge_tui.cockpit.actions.home import LIST
from forge_tui.cockpit.actions.offers import Offer, key_of
from forge_tui.cockpit.actions.other_screens import CHOICES
from forge_tui.cockpit.dialogs.reader import Reader
from forge_tui.cockpit.glyphs import IDLE, line


class Help(Reader):
    DEFAULT_CSS = """
    Help .heading { text-style: bold; color: $primary; margin-top: 1; }
    Help .heading:first-child { margin-top: 0; }
    Help .note { margin-top: 1; }
    Help .row { height: auto; }
    Help .keys { width: 13; text-style: bold; color: $accent; }
    Help .words { width: 1fr; }
    """

    def __init__(self, offers: Sequence[Offer]) -> None:
        self._offers = [offer for offer in offers if offer.keys and not offer.why_not]
        self._offers.sort(key=lambda offer: offer.scope in (LIST, CHOICES))  # Moving needs the least help.
        super().__init__("Keys", "\n".join(f"{_keys(each)}  {each.action.help}" for each in self._offers))

    def body(self) -> ComposeResult:
        for title, group in groupby(self._offers, lambda offer: offer.scope.title):
            yield Static(line(title), classes="heading")
            for offer in group:
                keys = Static(line(_keys(offer)), classes="keys")
                yield Horizontal(keys, Static(line(offer.action.help), classes="words"), classes="row")
        palette = key_of(self, EVERYWHERE, "palette")
        yield Static(line(f"{palette} also lists what cannot be done now, and why.", IDLE), classes="note")


def _keys(offer: Offer) -> str:
    return f"{offer.keys[0]}-{offer.keys[-1]}" if len(offer.keys) > 4 else " ".join(offer.keys)
