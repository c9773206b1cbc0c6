"""Decides which tabs a gate's screen has, and fills them. It opens on the first."""

from dataclasses import replace
from functools import partial

from textual.content import Content
from textual.widget import Widget

from forge_tui.cockpit.glyphs import line
from forge_tui.cockpit.review import candidates, comment_notes, plan
from forge_tui.cockpit.review.findings import findings_sheet
from forge_tui.cockpit.review.form import Form
from forge_tui.cockpit.review.gate_model import GateModel
from forge_tui.cockpit.viewers.browser import Browser, BrowserEntry
from forge_tui.cockpit.viewers.deck import Deck
from forge_tui.cockpit.viewers.entries import UNCHANGED, check_entry, entries_of_commits, file_entries, noted
from forge_tui.cockpit.viewers.notes import Note, by_path, of_marks
from forge_tui.cockpit.viewers.prose import document
from forge_tui.cockpit.viewers.reading import CHECKS
from forge_tui.cockpit.viewers.sheet import plain
from forge_tui.commands.review import commit_diff
from forge_tui.repo.history import FileDiff
from forge_tui.text import count

FINDINGS, OWN, PLAN, DIFF, SINCE, PULL = "findings", "own", "plan", "diff", "since", "pull"
_EMPTY = {
    DIFF: "This commit changes nothing against the task's base.",
    CHECKS: "No check ran on this commit.",
    "commits": "The task has made no commit.",
}


def deck_of(case: GateModel) -> Deck:
    pages: dict[str, Widget] = {name: Browser() for name in _contents(case)}
    if case.fields:
        text = candidates.wording(case.gate.text, case.review.candidates)
        pages[OWN] = Form(replace(case.gate, text=text), case.fields, case.drafts.current.answers)
    return Deck(pages, {PLAN: DIFF})


def fill(deck: Deck, case: GateModel) -> None:
    for name, (title, entries) in _contents(case).items():
        deck.label(name, title)
        if isinstance(page := deck.pages[name], Browser):
            page.fill(entries, _EMPTY.get(name, ""))


def commits_of(model: GateModel, tab: str) -> tuple[str, str]:
    """Returns the two commits that a tab compares."""
    found, task, after = model.review, model.review.task, model.gate.commit
    for it in found.candidates:
        if it.candidate.label == candidates.label_of(tab):
            task, after = it.candidate.task, it.candidate.task.commit
    before = found.rejected.commit if tab == SINCE and found.rejected else task.base if task else None
    return before or "", after or ""


def _notes(model: GateModel, tab: str) -> list[Note]:
    found = model.review
    return [
        *of_marks(found.marks.get(model.gate.commit or "", ())),
        *comment_notes.earlier(found.followed),
        *comment_notes.unsent(model.drafts.current.every_comment, *commits_of(model, tab)),
    ]


def _contents(model: GateModel) -> dict[str, tuple[str, list[BrowserEntry]]]:
    found, gate, comments = model.review, model.gate, model.drafts.current.every_comment
    tabs: dict[str, tuple[str, list[BrowserEntry]]] = {}
    if found.plan and found.task:
        request = [_text(found.task.name, found.task.text)]
        return {PLAN: (f"Plan {len(found.plan)}", plan.entries(found.plan)), "task": ("Goal", request)}
    if gate.findings:
        title = count(len(gate.findings), "finding")
        entry = BrowserEntry("", line(f"{title}: - before, + after"), partial(findings_sheet, gate.findings))
        tabs[FINDINGS] = f"Findings {len(gate.findings)}", [entry]
    if (model.fields or not gate.commit or gate.has_own_text) and not gate.only_findings:
        tabs[OWN] = "Compare" if found.candidates else gate.traits.title, [_text("What is asked", gate.text)]
    tabs |= candidates.tabs_of(found, comments)
    if found.pull_diff:
        on_lines = comment_notes.unsent(model.pull_comments, "", "")
        tabs[PULL] = f"Pull request {len(found.pull_diff)}", file_entries(found.pull_diff, {}, (), on_lines)
    if found.documents:
        tabs[PLAN] = "Plan", _documents(model)
    if gate.commit and not gate.holds_secret:
        ordered = sorted(found.checks, key=lambda result: not result.blocks)
        results = [check_entry(result.name, result, "") for result in ordered]
        tabs[DIFF] = f"Diff {len(found.diff)}", _files(model)
        if found.rejected:
            tabs[SINCE] = (
                f"Since rejection {len(found.since_rejection)}",
                _since(model, found.rejected.comment),
            )
        tabs[CHECKS] = f"Checks {len(results)}", results
        commits = entries_of_commits(
            found.commits, lambda sha: model.workspace.run(commit_diff, sha), found.marks
        )
        tabs["commits"] = f"Commits {len(found.commits)}", commits
    if found.task:
        tabs["task"] = "Task", [_text(found.task.name, found.task.text)]
    return tabs


def _files(model: GateModel) -> list[BrowserEntry]:
    """Lists the changed files, and then any other that has an unsent comment, so that it can be removed."""
    changed = model.review.diff
    others = {it.path for it in model.drafts.current.every_comment} - {file.path for file in changed}
    files = [*changed, *(FileDiff(path, UNCHANGED, 0, 0, "") for path in sorted(others))]
    return file_entries(files, {}, (), _notes(model, DIFF))


def _since(model: GateModel, asked: str) -> list[BrowserEntry]:
    """Lists each comment of the last rejection, then its whole text, then the files that have changed."""
    changes, notes = model.review.since_rejection, _notes(model, SINCE)
    return [
        *comment_notes.entries(model.review.followed, changes, notes),
        _text("What you asked", asked + ("" if changes else "\n\nNothing has changed since.")),
        *file_entries(changes, {}, (), notes),
    ]


def _documents(model: GateModel) -> list[BrowserEntry]:
    """Lists the gate's documents: plans first, then other Markdown, then Gherkin."""
    ordered = sorted(
        model.review.documents,
        key=lambda doc: (not doc.path.startswith("plans/"), doc.path.endswith(".feature")),
    )
    notes = by_path(_notes(model, PLAN))
    return [
        BrowserEntry(
            doc.path,
            Content.assemble(noted(notes[doc.path]), line(doc.path)),
            partial(document, doc.path, doc.text, notes[doc.path]),
            doc.path,
            bool(notes[doc.path]),
        )
        for doc in ordered
    ]


def _text(title: str, text: str) -> BrowserEntry:
    return BrowserEntry("", line(title), partial(plain, text))
