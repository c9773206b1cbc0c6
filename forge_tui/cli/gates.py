"""The `gate` commands, which list, show and answer gates."""

import re
from dataclasses import asdict

from forge_tui.cli import comparison, shapes
from forge_tui.cli.layout import table
from forge_tui.cli.marked_diff import marked_diff
from forge_tui.cli.registry import Invocation, argument, command, text_or_stdin
from forge_tui.cli.status import gates_table
from forge_tui.commands import gates
from forge_tui.commands.overview import pending_gates, view_of_gate
from forge_tui.commands.review import Review, review
from forge_tui.engine import flag_reports
from forge_tui.errors import ConfigError
from forge_tui.pipeline.comments import Comment, Followed, tally
from forge_tui.pipeline.gate import Field, Gate, Topic
from forge_tui.pipeline.race import PICK
from forge_tui.text import one_line

_ID = argument("id")
_LINES = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")


def _closed(call: Invocation, gate: Gate) -> None:
    view = view_of_gate(call.workspace, gate)
    subject = f' for "{view.task}"' if view.task else ""
    commit = f" at commit {gate.commit}" if gate.commit else ""
    decision = gate.answers.get("decision") if gate.traits.escalates else None
    said = {"fail": "Gave up at the", "override": "Overrode the"}.get(decision or "", gate.state.capitalize())
    picked = gate.answers.get(PICK) if gate.topic is Topic.RACE else None
    what = f"Picked {picked}" if picked else f"{said} {gate.kind}"
    call.report(shapes.gate(view), f"{what}{subject}{commit}.")


@command("gate list", "List the pending gates.", reads_only=True)
def listing(call: Invocation) -> None:
    views = pending_gates(call.workspace)
    call.report([shapes.gate(view) for view in views], gates_table(views, "No gate is pending."))


@command(
    "gate show",
    "Show a gate with its findings, documents, checks and diff.",
    _ID,
    argument(
        "--diff", action="store_true", help="also show the diff at a race, or a gate that has only findings"
    ),
    reads_only=True,
)
def show(call: Invocation) -> None:
    it = review(call.workspace, call.args.id)
    diff = "\n".join(file.patch.rstrip("\n") for file in it.diff) or comparison.diffs(it.candidates)
    marks = it.marks.get(it.gate.commit or "", ())
    data = shapes.gate(view_of_gate(call.workspace, it.gate)) | {
        "documents": [{"path": document.path, "text": document.text} for document in it.documents],
        "checks": [shapes.result(result) for result in it.checks],
        "files": [file.path for file in it.diff],
        "diff": diff,
        "plan": list(map(asdict, it.plan)),
        "candidates": list(map(comparison.shape, it.candidates)),
        "marks": list(map(asdict, marks)),
        "earlier_comments": list(map(_shape, it.followed)),
    }
    if it.plan and it.task:
        rest = [f"`forge-tui goal edit {it.task.slug} TASK`, `goal drop` and `goal replan` change the plan."]
    elif (it.gate.only_findings or it.candidates) and not call.args.diff:
        more = "each one's diff" if it.candidates else "the checks and the whole diff"
        rest = [f"`forge-tui gate show {it.gate.id} --diff` shows {more}."]
    else:
        rest = [*_details(it), marked_diff(it.diff, marks) or diff]
    call.report(data, "\n\n".join(filter(None, (*_summary(it), *rest))))


def _shape(it: Followed) -> dict[str, object]:
    return asdict(it.comment) | {
        "fate": it.fate,
        "now": {"path": it.path, "first": it.first, "last": it.last},
    }


def _earlier(it: Review) -> str:
    rows = (
        f"  {each.comment.place}: {one_line(each.comment.text, 80)} ({each.outcome})" for each in it.followed
    )
    return "\n".join([tally(it.followed), *rows]) if it.followed else ""


def _field(field: Field, value: str) -> str:
    label = field.label + (f" ({', '.join(field.choices)})" if field.choices else "")
    if "\n" not in value:
        return f"--set {field.name}={value}\n    {label}"
    return "\n".join(
        [f"--set {field.name}=…", f"    {label}:", *(f"    │ {line}" for line in value.split("\n"))]
    )


def _summary(it: Review) -> list[str]:
    gate = it.gate
    subject = (f' for "{it.task.name}"' if it.task else "") + (
        f" at commit {gate.commit}" if gate.commit else ""
    )
    fields = [_field(field, gate.answers.get(field.name, field.default)) for field in gate.fields]
    if gate.holds_secret:
        fields = ["--set decision=fail\n    End the task as failed"]
    return [
        f"Gate {gate.id}: {gate.kind}{subject}, {gate.state}",
        gate.text,
        comparison.text(it.candidates),
        f"Spent: {it.cost_label}" if it.cost.tokens else "",
        "\n".join(f"FLAG: {flag}" for flag in gate.other_flags),
        flag_reports.describe(gate.findings, reasons=True),
        _earlier(it),
        "\n".join(fields),
    ]


def _details(it: Review) -> list[str]:
    return [
        table(("check", "status", "summary"), ((r.name, r.status, r.summary) for r in it.checks)),
        *(f"── {document.path}\n{document.text.strip()}" for document in it.documents),
    ]


@command(
    "gate approve",
    "Approve the commit that a gate names.",
    _ID,
    argument("--set", action="append", default=[], metavar="KEY=VALUE", help="answer one of its fields"),
    argument("--message", "-m", default="", help="a comment, an answer, or the reason for an override"),
)
def approve(call: Invocation) -> None:
    answers = {}
    for pair in call.args.set:
        key, equals, value = pair.partition("=")
        if not equals:
            raise ConfigError(f'--set takes KEY=VALUE, not "{pair}".')
        answers[key.strip()] = value
    _closed(call, gates.approve(call.workspace, call.args.id, answers, text_or_stdin(call.args.message)))


@command(
    "gate reject",
    "Request changes. The comment reaches the role.",
    _ID,
    argument("--message", "-m", default="", help="what should change; - reads standard input"),
    argument(
        "--comment",
        action="append",
        default=[],
        nargs=2,
        metavar=("PLACE", "TEXT"),
        help="comment on FILE:LINE, FILE:FIRST-LAST or FILE; may be repeated",
    ),
)
def reject(call: Invocation) -> None:
    comments = [_comment(place, text_or_stdin(text)) for place, text in call.args.comment]
    gates.require_files(call.workspace, call.args.id, comments)
    _closed(call, gates.reject(call.workspace, call.args.id, text_or_stdin(call.args.message), comments))


def _comment(place: str, text: str) -> Comment:
    path, colon, numbers = place.removeprefix("./").rpartition(":")
    if not colon:
        return Comment(numbers, text)
    found = _LINES.fullmatch(numbers)
    if not (path and found and 0 < int(found[1]) <= int(found[2] or found[1])):
        raise ConfigError(f'"{place}" is not a place. Write one like shop.py:12, shop.py:12-14 or shop.py.')
    return Comment(path, text, int(found[1]), int(found[2] or found[1]))


@command("gate answer", "Answer a role's question.", _ID, argument("text", help="- reads standard input"))
def answer(call: Invocation) -> None:
    _closed(call, gates.approve(call.workspace, call.args.id, {"answer": text_or_stdin(call.args.text)}))
