"""The screen of one gate. It keeps that gate's id for life, so no key here can answer another."""

from dataclasses import replace
from functools import partial

from textual import on
from textual.app import ComposeResult
from textual.widgets import Input, Select, Static, TextArea

from forge_tui.cockpit import outside
from forge_tui.cockpit.actions import Action
from forge_tui.cockpit.actions.review import GATE
from forge_tui.cockpit.base import KeyFooter
from forge_tui.cockpit.dialogs import Confirm, Reader
from forge_tui.cockpit.glyphs import plain
from forge_tui.cockpit.review import availability, heading, tabs
from forge_tui.cockpit.review.answering import Answering
from forge_tui.cockpit.review.commenting import Commenting
from forge_tui.cockpit.review.form import Form
from forge_tui.cockpit.review.gate_model import GateModel
from forge_tui.cockpit.review.plan import PartEditor
from forge_tui.commands import gates
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline.gate import Gate, GateState
from forge_tui.pipeline.plan import Part
from forge_tui.text import clean

_ANSWERS = ("approve", "submit", "reject", "rerun", "fail", "cancel_task", "editor", "edit_part", "drop_part")
_COMMENTS = ("comment", "comment_on_file", "select_lines")
_TABS = {
    tabs.PLAN: "This commit has no Markdown or Gherkin.",
    tabs.DIFF: "This gate names no commit.",
    tabs.SINCE: "You have not rejected this gate before.",
}


class GateScreen(Answering, Commenting):
    DEFAULT_CSS = """
    GateScreen {
        #flags { background: $needs-you; color: $background; }
        #outcome { background: $failed; color: $background; }
        &.-commenting #heading { max-height: 1; }
        &.-commenting Deck { margin-bottom: 7; }
        &.-commenting Browser > Index { max-height: 1; }
        &.-commenting Browser.-wide > Index { max-height: 100%; }
    }
    """

    def __init__(
        self, workspace: Workspace, gate_id: int | str, rejecting: bool = False, project: str = ""
    ) -> None:
        """`project` is named in the heading, where the gate may be any project's."""
        super().__init__(workspace)
        self.gate_id, self._rejecting, self._project = gate_id, rejecting, project
        self._over = ""
        """Why the gate can no longer be answered."""
        self._polling = False

    def compose(self) -> ComposeResult:
        yield Static(plain("Loading the gate…"), id="heading")
        yield from (Static(id=name, classes="banner") for name in ("outcome", "flags", "problem", "busy"))
        yield KeyFooter()

    def on_mount(self) -> None:
        load = partial(GateModel.load, self.workspace, self.gate_id)
        self.work(load, lambda model: self.call_next(self._loaded, model), self._unreadable)

    def why_not(self, action: str) -> str | None:
        if not any(row.name == action for row in GATE.actions):
            return super().why_not(action)
        if self._model is None:
            return self._over or "The gate is still loading."
        if action in (*_ANSWERS, *_COMMENTS) and (self._over or self._sending):
            return self._over or "Your answer is being stored."
        if action in _TABS and self._model.gate.holds_secret:
            return "It would show the secret."
        if action in _TABS:
            tab = self._diff_tab if action == tabs.DIFF else action
            here = "It is on display." if self.deck and self.deck.current == tab else None
            return here if self.tab(tab) else _TABS[action]
        if action == "drop_part" and (comment := self._comment_here()) and comment.text:
            return None
        reason = availability.why_not(action, self._model, self._form, self.subject)
        if not reason and action in _COMMENTS:
            return self._why_no_comment(action)
        return reason or super().why_not(action)

    def reworded(self, action: Action) -> Action:
        if self._model is None:
            return action
        comment = self._comment_here() if action.name in ("comment", "drop_part") else None
        if comment and action.name == "drop_part":
            return replace(action, label="remove comment", help="Remove this comment, after asking.")
        if comment and (comment.text or not comment.first):
            return replace(action, label="edit comment" if comment.text else "comment on file")
        return availability.reworded(action, self._model)

    def action_edit_part(self) -> None:
        if isinstance(part := self.subject, Part):
            self.app.push_screen(PartEditor(self.workspace, self.model.gate.id, part), lambda _: self._poll())

    def action_drop_part(self) -> None:
        if comment := self._comment_here():
            self._remove_comment(comment)
        elif isinstance(part := self.subject, Part):
            drop = partial(self.work, partial(self.model.drop, part.name), lambda _: self._poll())
            detail = "Tasks that come after it will come after those that it waits for."
            self.app.push_screen(Confirm(f"Drop {part.name} from the plan?", detail, "Drop", drop))

    def action_editor(self) -> None:
        box = self._form.long_box if self._form else None
        if box and (text := outside.edit(self.app, box.text)) is not None:
            box.text = clean(text)

    def action_diff(self) -> None:
        self.turn_to(self._diff_tab)

    def action_plan(self) -> None:
        self.turn_to(tabs.PLAN)

    def action_since(self) -> None:
        self.turn_to(tabs.SINCE)

    def action_flags(self) -> None:
        self.app.push_screen(Reader("Flagged", "\n".join(f"⚑ {flag}" for flag in self.model.gate.flags)))

    async def action_task(self) -> None:
        await self.app.run_action(f"open_task({self.model.gate.task})")

    @property
    def _diff_tab(self) -> str:
        return tabs.PULL if self.tab(tabs.PULL) else tabs.DIFF

    @on(Input.Changed)
    @on(TextArea.Changed)
    @on(Select.Changed)
    def _keep_answers(self) -> None:
        if self._model and self._form and not self._sending:
            drafts, answers = self._model.drafts, self._form.fields.changed
            if answers != drafts.current.answers:
                on_lines = self._model.pull_comments
                drafts.current = replace(drafts.current, answers=answers)
                self.work(drafts.save, latest="draft")
                if on_lines != self._model.pull_comments:
                    self._redraw()

    async def _loaded(self, model: GateModel) -> None:
        deck = tabs.deck_of(model)
        await self.mount(deck, before="#problem")
        self._model, self.deck = model, deck
        self._form = form if isinstance(form := deck.pages.get(tabs.OWN), Form) else None
        self.banner("flags", heading.flags(model.gate))
        self._redraw()
        deck.turn_to(deck.current)
        self._seen(model.gate)
        self.set_interval(4 if self.workspace.is_far else 1, self._poll)
        if self._rejecting and self.is_current:
            await self.action_act("reject")

    def _unreadable(self, problem: str) -> None:
        self._over = "The gate could not be read."
        self.query_one("#heading", Static).update(plain(f"Gate {self.gate_id} could not be read."))
        self._refused(problem)

    def _poll(self) -> None:
        if not (self._over or self._polling):
            self._polling = True
            self.work(partial(self.workspace.run, gates.find, self.gate_id), self._seen, self._unseen)

    def _unseen(self, problem: str) -> None:
        self._polling = False
        self.banner("outcome", plain(f"Whether this gate is still pending is not known: {problem}"))

    def _seen(self, gate: Gate) -> None:
        self._polling = False
        if gate.state is not GateState.PENDING and not self._sending:
            self._over = heading.outcome(gate)
            self.refresh_bindings()
        elif gate.text != self.model.gate.text:
            self.work(partial(GateModel.load, self.workspace, self.gate_id), self._plan_changed)
        self.banner("outcome", plain(self._over))

    def _plan_changed(self, model: GateModel) -> None:
        if model.review.plan:
            self._model = model
            self._redraw()
