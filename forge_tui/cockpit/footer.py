"""The footer: the keys that work now, as many as fit."""

from rich.cells import cell_len
from textual import events
from textual.content import Content
from textual.widget import Widget

from forge_tui.cockpit.actions.offers import Offer, offers

_ALWAYS = ("help", "quit", "back", "cancel")
"""The ways out keep their place at the end, however narrow the footer."""
_FOREMOST = ("start", "open", "approve", "gate", "new_task")
"""These get room before any other, wherever they stand."""


class KeyFooter(Widget):
    """Shows the keys. It follows the focus; after other changes, call the screen's `refresh_bindings()`."""

    DEFAULT_CSS = """
    KeyFooter { dock: bottom; height: 1; background: $panel; color: $foreground; text-wrap: nowrap; }
    """
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._shown: list[Offer] = []

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, self._update)

    def on_resize(self) -> None:
        self._update()

    def render(self) -> Content:
        parts = (((f" {each.keys[0]}", "bold $accent"), f" {each.action.label} ") for each in self._shown)
        return Content.assemble(*(piece for part in parts for piece in part))

    async def on_click(self, event: events.Click) -> None:
        edge = 0
        for offer in self._shown:
            edge += _width(offer)
            if event.x < edge:
                await offer.run()
                return

    def _update(self, _: object = None) -> None:
        if not self.is_attached:
            return
        offered = [each for each in offers(self.screen) if not (each.action.spare and self.screen.is_modal)]
        if (shown := _fitting(offered, self.size.width)) != self._shown:
            self._shown = shown
            self.refresh()


def _fitting(offered: list[Offer], room: int) -> list[Offer]:
    """Chooses the keys of the lit row and its screen, then the doors to other screens, then the ways out."""
    lit = {"", *(each.scope.name for each in offered)}
    working = [
        each
        for each in offered
        if (each.action.footer or each.action.spare)
        and each.keys
        and each.why_not is None
        and each.scope.about in lit
    ]
    last = sorted((each for each in working if each.action.name in _ALWAYS), key=_place)
    others = sorted((each for each in working if each not in last), key=lambda each: each.action.spare)
    room, chosen = room - sum(map(_width, last)), []
    for offer in sorted(others, key=lambda each: each.action.name not in _FOREMOST):
        if _width(offer) <= room:
            chosen.append(offer)
            room -= _width(offer)
    return [*(each for each in others if each in chosen), *last]


def _place(offer: Offer) -> int:
    return _ALWAYS.index(offer.action.name)


def _width(offer: Offer) -> int:
    return cell_len(f" {offer.keys[0]} {offer.action.label} ")
