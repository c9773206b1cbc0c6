"""Prints an ended task's closing card, as text and as JSON."""

from dataclasses import asdict

from forge_tui.cli.shapes import Json
from forge_tui.commands.closing_card import Card


def shape(card: Card) -> Json:
    """A figure that is unknown is null."""
    it, lines = card.tally, card.tally.lines
    return {
        "landed": card.landed,
        "outcome": card.outcome,
        "undone_by": card.undone_by,
        "lines": lines and {"files": len(lines.paths), "added": lines.added, "removed": lines.removed},
        "tests": it.tests and asdict(it.tests),
        "mutants": it.mutants and asdict(it.mutants),
        "findings": it.findings and asdict(it.findings),
        "seconds": it.seconds,
        "tokens": it.cost.tokens,
        "dollars": it.cost.dollars,
    }


def text(card: Card) -> str:
    slug = card.task.slug
    rows = {"Outcome": card.outcome, **card.tally.rows}
    if card.tally.lines and card.tally.lines.paths and not card.parts:
        rows["Diff"] = f"forge-tui task show {slug} --diff"
    if card.can_undo:
        rows["Undo"] = f"forge-tui task revert {slug}"
    return "### Summary\n\n" + "\n".join(f"    {label:<9} {words}" for label, words in rows.items())
