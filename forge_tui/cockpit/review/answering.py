"""The keys that answer a gate: approve, override, request changes, rerun, fail and cancel."""

from collections.abc import Callable
from functools import partial

from forge_tui.cockpit.dialogs import Confirm, Prompt
from forge_tui.cockpit.glyphs import plain
from forge_tui.cockpit.review import candidates
from forge_tui.cockpit.review.base import GateBase
from forge_tui.pipeline import race
from forge_tui.pipeline.handoff import listed
from forge_tui.text import count


class Answering(GateBase):
    def action_approve(self) -> None:
        draft = self.model.drafts.current
        unsent = [it.place for it in draft.every_comment]
        unsent += ["your request for changes"] if draft.rejection.strip() else []
        if unsent:
            detail = "\n".join(["Comments go only with a rejection. Approving discards:", "", *unsent])
            question = f"Approve with {count(len(unsent), 'unsent comment')}?"
            self.app.push_screen(Confirm(question, detail, "Approve anyway", self._approve))
        else:
            self._approve()

    def action_submit(self) -> None:
        self.action_approve()

    def action_reject(self) -> None:
        model, draft = self.model, self.model.drafts.current
        if model.gate.traits.is_budget:
            hint = "Work stays where it is. Say why."
            self._ask(
                Prompt(f"Pause {model.name}", hint, text="over budget", verb="Pause", submit=model.reject)
            )
            return
        hint = (
            f"It goes back to {model.author}."
            if model.author
            else "No role comes before, so this cancels it."
        )
        if places := [it.place for it in draft.every_comment]:
            hint += f" Your comments on {listed(places)} go with this, so you may leave it empty."
        title = f"Request changes to {model.name}"
        self._ask(Prompt(title, hint, text=draft.rejection, multiline=True, submit=model.reject))

    def action_rerun(self) -> None:
        self._send(self.model.rerun)

    def action_fail(self) -> None:
        self._confirm(f"End {self.model.name} as failed?", "End as failed", self.model.fail)

    def action_cancel_task(self) -> None:
        self._confirm(f"Cancel {self.model.name}?", "Cancel the task", self.model.cancel)

    def _approve(self) -> None:
        model, answers = self.model, self._form.fields.changed if self._form else {}
        if model.review.candidates and self._form and self.deck:
            label = candidates.label_of(self.deck.current) or self._form.fields.answers[race.PICK]
            send = partial(self._send, partial(model.approve, {race.PICK: label}))
            self.app.push_screen(Confirm(f"Pick {label}?", race.WHAT_A_PICK_DOES, "Pick", send))
        elif model.gate.overridable:
            names = ", ".join(each.check for each in model.gate.overrides) or "the task"
            hint = f"This lets {names} through. Your reason goes into the audit log and the evidence."
            self._ask(Prompt(f"Override for {model.name}", hint, verb="Override", submit=model.override))
        elif model.gate.traits.is_question and not "".join(answers.values()).strip():
            send = partial(self._send, partial(model.approve, answers))
            detail = "It is told to go ahead as it thinks best."
            self.app.push_screen(Confirm("Send no answer?", detail, "Send", send))
        else:
            self._send(partial(model.approve, answers))

    def _confirm(self, question: str, verb: str, command: Callable[[], str]) -> None:
        detail = "Nothing lands. Its commits stay on its branch, and it can be retried."
        self.app.push_screen(Confirm(question, detail, verb, partial(self._send, command)))

    def _ask(self, prompt: Prompt) -> None:
        self.app.push_screen(prompt, lambda sent: None if sent is None else self.close())

    def _send(self, command: Callable[[], str]) -> None:
        self._sending = True
        self.banner("problem", plain(""))
        self.banner("busy", plain("Sending…"))
        self.work(command, self._sent, self._refused)

    def _sent(self, said: str) -> None:
        self.app.notify(said)
        self.close()

    def _refused(self, problem: str) -> None:
        self._sending = False
        self.banner("busy", plain(""))
        self.banner("problem", plain(f"✗ {problem}"))
        self.refresh_bindings()
