"""One task's page. It reads the task again every second, and keeps the operator's place."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from forge_tui import artifacts
from forge_tui.artifacts import Artifact, ArtifactKind
from forge_tui.clock import span
from forge_tui.cockpit import glyphs, outside
from forge_tui.cockpit.actions.review import TASK_PAGE
from forge_tui.cockpit.base import KeyFooter
from forge_tui.cockpit.dialogs import Confirm, Prompt
from forge_tui.cockpit.glyphs import IDLE, line, plain
from forge_tui.cockpit.review import GateScreen
from forge_tui.cockpit.task_page import evidence, stages
from forge_tui.cockpit.task_page.actions import TaskActions
from forge_tui.cockpit.task_page.record import Record, read
from forge_tui.cockpit.viewers.browser import Browser, BrowserEntry
from forge_tui.cockpit.viewers.deck import Deck
from forge_tui.cockpit.viewers.diff import size
from forge_tui.cockpit.viewers.entries import commit_entries, cost, file_entries
from forge_tui.cockpit.viewers.fields import Questions
from forge_tui.cockpit.viewers.reading import CHECKS, Reading
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline import rules
from forge_tui.pipeline.gate import Field
from forge_tui.pipeline.result import Result
from forge_tui.text import count

_TITLES = {"timeline": "Timeline", "diff": "Diff", "commits": "Commits", CHECKS: "Evidence", "cost": "Cost"}
_EMPTY = {"diff": "Nothing has been handed over yet.", "commits": "No commit has been handed over yet."}


class TaskScreen(Reading):
    SCOPE = TASK_PAGE
    deck: Deck

    def __init__(self, workspace: Workspace, task_id: int, tab: str = "timeline") -> None:
        super().__init__(workspace)
        self._first_tab = tab
        self._actions = TaskActions(workspace, task_id)
        self._record: Record | None = None
        self._reading = False
        self.deck = Deck({name: Browser() for name in _TITLES})

    def compose(self) -> ComposeResult:
        yield Static(plain("Loading the task…"), id="heading")
        yield self.deck
        yield Static(id="problem", classes="banner")
        yield KeyFooter()

    def on_mount(self) -> None:
        self._read()
        self.set_interval(1, self._read)

    def why_not(self, action: str) -> str | None:
        record, subject = self._record, self.subject
        if record is None:
            return None if action == "back" else "The task has not loaded."
        markdown = isinstance(subject, Artifact) and artifacts.kind(subject) is ArtifactKind.MARKDOWN
        match action:
            case "rerun" | "override" | "shell" | "hand_back" if not record.task.live:
                return "The task has ended."
            case "gate" if record.gate is None:
                return "The task waits at no gate."
            case "open" | "save" if not isinstance(subject, Artifact):
                return "Select an artifact in the timeline first."
            case "follow_up" if not markdown:
                return "Select a Markdown artifact in the timeline first."
            case "rerun" if not record.dossier.view.checks:
                return "No check has run yet."
            case "override" if not self._blocking():
                return (
                    f"{subject.name} does not block the task."
                    if isinstance(subject, Result)
                    else "No check blocks the task."
                )
        return super().why_not(action)

    def action_evidence(self) -> None:
        self.turn_to(CHECKS)

    def action_gate(self) -> None:
        if self._record and (gate := self._record.gate):
            under = self.app.screen_stack[-2]
            if isinstance(under, GateScreen) and str(under.gate_id) == str(gate.id):
                self.close()
            else:
                self.app.push_screen(GateScreen(self.workspace, gate.id))

    def action_rerun(self) -> None:
        self._do(
            partial(self._actions.rerun, self.subject.name if isinstance(self.subject, Result) else None)
        )

    def action_override(self) -> None:
        if check := self._blocking():
            hint = (
                "It covers the task's present commit. Your reason goes into the audit log and the evidence."
            )
            submit = partial(self._actions.override, check)
            self.app.push_screen(Prompt(f"Override {check}", hint, verb="Override", submit=submit))

    def action_shell(self) -> None:
        def enter(folder: Path) -> None:
            outside.shell(self.app, folder)
            self.app.notify("If you committed there, hand it back so that it meets the checks.")

        self.work(self._actions.checkout, enter)

    def action_hand_back(self) -> None:
        detail = (
            "The last commit in the task's worktree goes through the same checks and gates as a role's. "
            "A role that is at work on the task is interrupted, and a pending gate is withdrawn."
        )
        hand_back = partial(self._do, self._actions.hand_back)
        self.app.push_screen(Confirm("Hand back your work?", detail, "Hand back", hand_back))

    def action_open(self) -> None:
        if isinstance(artifact := self.subject, Artifact):
            detail = (
                f"An agent made {artifact.path}. Your desktop picks the program, which may run what is in it."
            )
            launch = partial(self._do, partial(self._actions.open, artifact))
            self.app.push_screen(Confirm("Open this file?", detail, "Open", launch))

    def action_save(self) -> None:
        if isinstance(artifact := self.subject, Artifact):
            hint, submit = (
                f"It is saved as {artifact.path} under this folder.",
                partial(self._actions.save, artifact),
            )
            self.app.push_screen(Prompt("Save", hint, text="~/Downloads", verb="Save", submit=submit))

    def action_follow_up(self) -> None:
        if not isinstance(artifact := self.subject, Artifact):
            return

        def ask(fields: tuple[Field, ...]) -> None:
            hint, submit = (
                f"The new task is given the whole of {artifact.path}.",
                partial(self._actions.follow_up, artifact),
            )
            self.app.push_screen(Questions("Start a task", hint, fields, "Start", submit))

        self.work(partial(self._actions.follow_up_fields, artifact), ask)

    def _blocking(self) -> str | None:
        """The selected check if it blocks the task; with none selected, the first that does."""
        found = rules.blocking(self._record.task, self._record.dossier.view.checks) if self._record else []
        subject = self.subject
        return next(
            (r.name for r in found if not isinstance(subject, Result) or r.name == subject.name), None
        )

    def _do(self, command: Callable[[], str]) -> None:
        def done(said: str) -> None:
            self.app.notify(said)
            self._read()

        self.work(command, done)

    def _read(self) -> None:
        if not self._reading:
            self._reading = True
            self.work(
                partial(read, self.workspace, self._actions.task_id, self._record), self._show, self._failed
            )

    def _failed(self, problem: str) -> None:
        self._reading = False
        self.banner("problem", plain(f"✗ The task cannot be read: {problem}"))

    def _show(self, record: Record | None) -> None:
        self._reading = False
        self.banner("problem", Content())
        if record is None:
            return
        last, self._record = self._record, record
        found = record.dossier
        self.query_one("#heading", Static).update(_heading(record))
        self._fill("timeline", stages.entries(record, self._actions.folder))
        self._fill("cost", [evidence.cost_entry(record.spending)])
        if last is None or last.diff is not record.diff or last.marks != record.marks:
            self._fill("diff", file_entries(record.diff, {}, record.marks), len(record.diff))
            commits = commit_entries(self.workspace.root, found.commits, record.commit_marks)
            self._fill("commits", commits, len(commits))
        if last is None or last.dossier.evidence != found.evidence:
            results = evidence.entries(found.evidence)
            self._fill(CHECKS, results, len(results) - 1)
        if last is None:
            self.deck.turn_to(self._first_tab)
        self.refresh_bindings()

    def _fill(self, name: str, entries: list[BrowserEntry], number: int = 0) -> None:
        self.deck.label(name, f"{_TITLES[name]} {number}" if number else _TITLES[name])
        if browser := self.tab(name):
            browser.fill(entries, _EMPTY.get(name, ""))


def _heading(record: Record) -> Content:
    view, task = record.dossier.view, record.task
    state = glyphs.of_task(task, view.state)(view.label + (f" at {view.stage}" if view.stage else ""))
    age = span((task.ended or record.now) - task.created)
    facts = [view.pack.name, f"{task.branch} → {task.target}", age, cost(record.spending.total)]
    rows = [
        Content.assemble(line(task.name, "bold"), "  ", state, "  ", line(view.why)),
        line(" · ".join(facts), IDLE),
    ]
    if task.commit:
        rows.append(line(f"{count(len(record.diff), 'file')} {size(record.diff)}", IDLE))
    if view.batch:
        rows.append(line(f"In a batch with {', '.join(view.batch)}", IDLE))
    if flags := record.dossier.evidence.flags:
        rows.append(line(f"⚑ {count(len(flags), 'flag')}: {'; '.join(flags)}", f"bold {glyphs.NEEDS_YOU}"))
    return Content("\n").join(rows)
