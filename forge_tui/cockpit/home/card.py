"""Draws the closing card of one task or of several. It never takes focus, so it never takes a key."""

from collections.abc import Mapping, Sequence

from textual.content import Content
from textual.widgets import Static

from forge_tui.cockpit import glyphs
from forge_tui.cockpit.glyphs import IDLE, NEEDS_YOU, line
from forge_tui.cockpit.home.cells import fit, joined
from forge_tui.commands.closing_card import Card, total
from forge_tui.pipeline.task import Phase
from forge_tui.text import count

_LABEL = 9


class ClosingCard(Static):
    DEFAULT_CSS = """
    ClosingCard {
        layer: card; dock: bottom; height: 34%; min-height: 8; padding: 0 1; background: $surface;
        border: round $done; border-title-style: bold; border-title-color: $foreground;
        border-subtitle-color: $foreground; text-wrap: nowrap; text-overflow: ellipsis;
    }
    ClosingCard.-unfinished { border: round $needs-you; }
    ClosingCard.-above { dock: top; height: 8; }
    """
    ALLOW_SELECT = False

    def show(self, cards: Sequence[Card], heading: str) -> None:
        """`heading` goes before the title, as in "Since you left"."""
        self.set_class(any(card.task.phase is not Phase.DONE for card in cards), "-unfinished")
        title = headline(cards[0]) if len(cards) == 1 else f"{count(len(cards), 'task')} ended"
        self.border_title = joined(heading, title, by=": ")
        self.update(Content("\n").join(table(cards[0].rows) if len(cards) == 1 else _several(cards)))


def headline(card: Card) -> Content:
    mark = glyphs.of_task(card.task, card.task.state)
    return joined(mark(card.task.name), card.outcome, by=" · ")


def table(rows: Mapping[str, str]) -> list[Content]:
    return [joined(fit(label, _LABEL, IDLE), words) for label, words in rows.items()]


def _several(cards: Sequence[Card]) -> list[Content]:
    """Returns the totals, and under them a line for each task, newest first."""
    landed = [card.task.name for card in cards if card.landed]
    others = len(cards) - len(landed)
    first, *figures = table({"Landed": ", ".join(landed) or "nothing", **total(cards).rows})
    first += line(f"· {others} did not", NEEDS_YOU).pad_left(1) if landed and others else ""
    each = (
        joined(headline(card), line(card.tally.lines.words, IDLE) if card.tally.lines else None, by="  ")
        for card in reversed(cards)
    )
    return [first, *figures, Content(), *each]
