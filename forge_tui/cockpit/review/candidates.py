"""Builds the tabs of a race's gate: the diff, findings and checks of each candidate that passed."""

from collections.abc import Sequence
from functools import partial

from forge_tui.cli import comparison
from forge_tui.cockpit.glyphs import line
from forge_tui.cockpit.review.comment_notes import unsent
from forge_tui.cockpit.review.findings import findings_sheet
from forge_tui.cockpit.viewers.browser import BrowserEntry
from forge_tui.cockpit.viewers.entries import check_entry, file_entries
from forge_tui.commands.comparison import Compared
from forge_tui.commands.review import Review
from forge_tui.pipeline.comments import Comment
from forge_tui.text import count

_TAB = "candidate:"


def label_of(tab: str) -> str | None:
    """Return the label of the candidate that a tab shows, if it shows one."""
    return tab.removeprefix(_TAB) if tab.startswith(_TAB) else None


def wording(text: str, candidates: Sequence[Compared]) -> str:
    """Return a gate's text, with the comparison if it has candidates."""
    hint = "Each one's tab has its diff, and you can pick it there."
    return f"{text}\n{hint}\n\n{comparison.text(candidates)}" if candidates else text


def tabs_of(found: Review, comments: Sequence[Comment]) -> dict[str, tuple[str, list[BrowserEntry]]]:
    passed = (it for it in found.candidates if it.candidate.passed)
    return {_TAB + it.candidate.label: (it.candidate.label, _entries(it, found, comments)) for it in passed}


def _entries(it: Compared, found: Review, comments: Sequence[Comment]) -> list[BrowserEntry]:
    base, commit = it.candidate.task.base or "", it.candidate.task.commit or ""
    entries = file_entries(it.diff, {}, found.marks.get(commit, ()), unsent(comments, base, commit))
    if it.findings:
        title = line(count(len(it.findings), "finding"))
        entries.append(BrowserEntry("/findings", title, partial(findings_sheet, it.findings)))
    where = f"for {it.candidate.task.name}"
    return [*entries, *(check_entry(f"/check/{result.name}", result, where) for result in it.checks)]
