"""Validates the answers to a gate's form at once, while the operator can still correct them."""

from collections.abc import Mapping

from forge_tui.actions.pull_request import branch_gate, post_gate, pr_gate
from forge_tui.actions.pull_request.forms import BadAnswer
from forge_tui.commands.issues import trusted_link
from forge_tui.engine.workspace import Workspace
from forge_tui.hosting.errors import HostError
from forge_tui.hosting.reviews import ReviewVerdict
from forge_tui.pipeline.gate import BRANCH, POST, PR, Gate
from forge_tui.pipeline.pull_request import PullRequestState
from forge_tui.pipeline.task import Task

_PATIENCE = 10


def validate_answers(workspace: Workspace, task: Task, gate: Gate, answers: Mapping[str, str]) -> None:
    """Raises `BadAnswer` for an unusable answer. If the host is down, the daemon validates it later."""
    try:
        if validate := _VALIDATORS.get(gate.kind):
            validate(workspace, task, answers)
    except BadAnswer as problem:
        raise BadAnswer(f"{problem} Gate {gate.id} is still pending.") from None
    except HostError:
        return


def _validate_branch(workspace: Workspace, task: Task, answers: Mapping[str, str]) -> None:
    branch_gate.validate_answers(workspace, trusted_link(workspace, "", _PATIENCE), task, answers)


def _validate_pr(workspace: Workspace, task: Task, answers: Mapping[str, str]) -> None:
    pr_gate.validate_answers(workspace, trusted_link(workspace, answers["remote"], _PATIENCE), task, answers)


def _validate_post(workspace: Workspace, task: Task, answers: Mapping[str, str]) -> None:
    if not answers["text"]:
        raise BadAnswer("The review is empty. Write it, request changes, or cancel the task.")
    verdict = ReviewVerdict(answers.get("verdict", ReviewVerdict.COMMENT))
    if verdict is not ReviewVerdict.COMMENT:
        link = trusted_link(workspace, PullRequestState.of(task).remote, _PATIENCE)
        post_gate.require_verdict(link, task, verdict)


_VALIDATORS = {BRANCH: _validate_branch, PR: _validate_pr, POST: _validate_post}
