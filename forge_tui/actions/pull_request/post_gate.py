"""The `post` gate, which posts a review of somebody else's pull request exactly as it was approved."""

from forge_tui import artifacts
from forge_tui.actions.pull_request import forms, review_lines
from forge_tui.actions.pull_request.forms import BadAnswer
from forge_tui.actions.pull_request.pr_polling import pull_of
from forge_tui.actions.pull_request.remote_host import RemoteHost
from forge_tui.engine import transitions
from forge_tui.engine.check_runs import CheckRunner
from forge_tui.engine.workspace import Workspace
from forge_tui.hosting.errors import HostError
from forge_tui.hosting.host import Pull, PullState
from forge_tui.hosting.reviews import PullReview, ReviewVerdict
from forge_tui.pipeline import facts, review_text
from forge_tui.pipeline.gate import POST, Field, Gate
from forge_tui.pipeline.handoff import listed
from forge_tui.pipeline.move import Move, advance, is_answered, with_facts
from forge_tui.pipeline.pack import Pack
from forge_tui.pipeline.pull_request import PullRequestState
from forge_tui.pipeline.task import Task
from forge_tui.store.audit import DAEMON
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.text import count

_ONLY_ON_LINES = "See the comments on the lines."
"""The body of a review that has no other, since a host wants one."""


def post_review(bench: CheckRunner, task: Task) -> None:
    workspace, hosting = bench.workspace, RemoteHost.to(bench.config, PullRequestState.of(task).remote)
    pull = pull_of(hosting, task)
    if not is_answered(task):
        forms.ask(workspace, task, _gate(workspace, hosting, task, pull))
        return
    if not forms.begin_landing(workspace, task):
        return
    try:
        url = _post(hosting, task, pull.number)
    except BadAnswer as problem:
        forms.ask_again(workspace, task, task.stage, problem)
        return

    def rule(now: Task, pack: Pack) -> Move:
        workspace.store.audit.record(AuditKind.REVIEW_POSTED, DAEMON, url, now, url=url)
        return advance(with_facts(now, facts.OUTCOME.entry(f"the review is posted: {url}")), pack)

    transitions.decide(workspace, task, rule)


def require_verdict(hosting: RemoteHost, task: Task, verdict: ReviewVerdict) -> None:
    """Raise BadAnswer for a verdict on the operator's own pull request, which no host takes."""
    number = PullRequestState.of(task).pull
    if verdict is not ReviewVerdict.COMMENT and number and hosting.hosted()[1].reviews(number).is_own_pull():
        raise BadAnswer(
            f"#{number} is your own pull request, so the host lets you neither approve it nor request "
            'changes to it. Nothing was posted. Choose the verdict "comment".'
        )


def _post(hosting: RemoteHost, task: Task, number: int) -> str:
    head, text = facts.PULL_HEAD.of(task), facts.POST_TEXT.of(task)
    verdict = ReviewVerdict(facts.POST_VERDICT.of(task) or ReviewVerdict.COMMENT)
    require_verdict(hosting, task, verdict)
    whole, reviews = PullReview(head, text, verdict), hosting.hosted()[1].reviews(number)
    body, comments = review_lines.divide(hosting.git, facts.POST_FORK.of(task), head, text)
    try:
        if not comments:
            return reviews.post(whole)
        # The host's diff may differ from ours, and then it refuses the whole review over one line.
        return reviews.post(PullReview(head, body or _ONLY_ON_LINES, verdict, comments), fallback=whole)
    except HostError as error:
        if error.status != 422:
            raise
        raise BadAnswer(f"The host refused the review, and your text is kept. {error}") from None


def _gate(workspace: Workspace, hosting: RemoteHost, task: Task, pull: Pull) -> Gate:
    head, flags = facts.PULL_HEAD.of(task), []
    if pull.head != head:
        flags.append("The pull request has new commits, which this review has not seen.")
    if pull.state is not PullState.OPEN:
        flags.append(f"The pull request is {pull.state} now.")
    edited = facts.POST_TEXT.of(task) if facts.POST_COMMIT.of(task) == task.commit else None
    text, tip = edited or _written(workspace, task), hosting.tip(pull.target)
    fork = workspace.git.merge_base(tip, head) if tip and workspace.git.commit(head) else None
    verdicts = tuple(verdict.value for verdict in ReviewVerdict)
    return Gate(
        POST,
        f"Post this review on #{pull.number}\n\n{pull.url}\n\n"
        "The text below is posted word for word, in your name. No check was run on the pull request's code. "
        + _placing(workspace, fork, head, text),
        fields=(
            Field("verdict", "Verdict", ReviewVerdict.COMMENT.value, verdicts),
            Field("text", "The review", text, multiline=True),
        ),
        flags=tuple(flags),
        back_to=workspace.store.pack(task).author_before(task.stage),
        facts=facts.POST_COMMIT.entry(forms.commit_of(task)) | facts.POST_FORK.entry(fork or ""),
    )


def _placing(workspace: Workspace, fork: str | None, head: str, text: str) -> str:
    """Say which sections of the text become comments on lines."""
    rule = 'A section headed like "## shop.py:12" or "## shop.py:12-14" is posted on those lines.'
    body, comments = review_lines.divide(workspace.git, fork, head, text)
    outside = [it.place for it in review_text.comments_in(body)]
    words = [rule, f"As written, it has {count(len(comments), 'such comment')}." if comments else ""]
    words += [f"Outside the diff, and so left in the body: {listed(outside)}." if outside else ""]
    return " ".join(filter(None, words))


def _written(workspace: Workspace, task: Task) -> str:
    """The Markdown artifacts that came with the task's commit."""
    latest = {
        each.path: each
        for each in artifacts.listing(workspace.store, task)
        if each.commit == task.commit and artifacts.kind(each) is artifacts.ArtifactKind.MARKDOWN
    }
    return "\n\n".join(
        artifacts.read_text(workspace.state / "artifacts", it).strip() for it in latest.values()
    )
