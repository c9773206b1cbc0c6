"""Says which of a gate's keys apply to this kind of gate, and what they are called here."""

from dataclasses import replace

from forge_tui.cockpit.actions import Action
from forge_tui.cockpit.review.form import Form
from forge_tui.cockpit.review.gate_model import GateModel
from forge_tui.pipeline.gate import POST
from forge_tui.pipeline.plan import Part


def why_not(action: str, model: GateModel, form: Form | None, subject: object) -> str | None:
    gate = model.gate
    can_rerun = gate.overridable or gate.traits.can_rerun
    match action:
        case "approve" | "submit" if gate.holds_secret:
            return "A secret cannot be let through. Request changes, or end the task."
        case "submit" if not form:
            return "This gate has no fields."
        case "editor" if not (form and form.long_box):
            return "This gate has no multi-line field."
        case "reject" if gate.traits.is_question:
            return "A question is answered, not rejected. Type in its box."
        case "rerun" | "fail" if not (can_rerun if action == "rerun" else gate.traits.escalates):
            return "This gate has no such answer."
        case "comment" | "comment_on_file" | "select_lines" if not gate.traits.takes_comments:
            return f"A {gate.kind} takes no comments on files."
        case "edit_part" if not isinstance(subject, Part):
            return "Select a task of a goal's plan first."
        case "drop_part" if not isinstance(subject, Part):
            return "Select one of your comments, or a task of a goal's plan, first."
        case "flags" if not gate.flags:
            return "Nothing is flagged."
        case "task" | "cancel_task" if gate.task is None:
            return "This gate belongs to no task."
        case "task" if model.workspace.is_far:
            return "It is on another machine. Open its cockpit for that."
    return None


def reworded(action: Action, model: GateModel) -> Action:
    match action.name:
        case "approve" if model.review.candidates:
            return replace(
                action, label="pick", help="Pick the candidate on display, or else the chosen one."
            )
        case "approve" if model.gate.overridable:
            return replace(action, label="override", help="Let the task through as it is, with a reason.")
        case "approve" if model.gate.kind == POST and model.fields:
            return replace(action, label="post", help="Post the review, with the verdict that is chosen.")
        case "reject" if model.gate.kind == POST and model.fields:
            return replace(action, label="send back", help="Have the review rewritten. Nothing is posted.")
        case "submit":
            return replace(action, label=model.gate.traits.button.lower())
        case "reject" if model.review.plan:
            return replace(action, label="another plan", help="Ask the planner for another plan.")
    return action
