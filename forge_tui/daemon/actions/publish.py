"""Pushing the approved commit and opening its pull request. Each step is stored, so none is done twice."""

from forge_tui.daemon import ledger
from forge_tui.daemon.actions import drift, forms, leaks, naming, proposal
from forge_tui.daemon.actions.forms import BadAnswer
from forge_tui.daemon.actions.link import Link
from forge_tui.daemon.actions.merge import RETRY
from forge_tui.daemon.checkouts import Bench
from forge_tui.daemon.workspace import Workspace
from forge_tui.hosting.errors import Failure, HostError, RemoteError
from forge_tui.hosting.host import Host, Proposal, PullState
from forge_tui.pipeline.gate import YES
from forge_tui.pipeline.move import advance, end, noted
from forge_tui.pipeline.shipment import Shipment
from forge_tui.pipeline.task import Phase, Task
from forge_tui.repo import merging
from forge_tui.store.audit import DAEMON

WARNINGS = "pull.warnings"
_REFUSED = (400, 409, 422)


def publish(bench: Bench, task: Task) -> None:
    workspace, shipment, commit = bench.workspace, Shipment.of(task), forms.commit_of(task)
    link = Link.to(bench.config, shipment.remote)
    if shipment.published == commit or (
        shipment.pull and link.hosted()[1].pull(shipment.pull).state is not PullState.OPEN
    ):
        ledger.decide(workspace, task, advance)
        return
    try:
        if shipment.approved != commit:
            raise BadAnswer("this commit has not been approved.")
        pushed = shipment.pushed == commit
        if forms.commit_to_it(workspace, task) if pushed else _push(workspace, link, task):
            _follow_up(workspace, link, task)
    except BadAnswer as problem:
        forms.ask_again(workspace, task, task.stage - 1, problem)


def _push(workspace: Workspace, link: Link, task: Task) -> bool:
    """False when the task has gone elsewhere instead."""
    shipment, commit = Shipment.of(task), forms.commit_of(task)
    tip = link.tip(shipment.target)
    proposal.require_target(link, shipment.branch, shipment.target, tip)
    if not shipment.pushed:
        _require_name(workspace, link, task)
    if not (drift.leads(workspace, link, task) and drift.fits(workspace, task, shipment.target, tip)):
        return False
    found = leaks.outgoing(workspace, task, commit, tip) if link.remote else []
    if {str(leak) for leak in found} - set(task.facts[leaks.SHOWN].splitlines()):
        raise BadAnswer("the scan of the outgoing commits found files that the gate had not shown.")
    if not forms.commit_to_it(workspace, task):
        return False
    if link.remote:
        try:
            link.remote.push(commit, shipment.branch)
        except RemoteError as error:
            if error.failure is not Failure.REJECTED or shipment.pushed:
                raise
            ledger.note_fact(workspace, task, **{proposal.RENAME: YES})
            raise BadAnswer(str(error)) from None
        # Stored before anything else: a second push would bring back a branch that the host has deleted.
        with workspace.store.transaction():
            ledger.note_fact(workspace, task, pushed=commit)
            text = f"to {shipment.branch} on {link.name}"
            workspace.store.audit.record(
                "pushed", DAEMON, text, task, remote=link.name, branch=shipment.branch
            )
    return True


def _require_name(workspace: Workspace, link: Link, task: Task) -> None:
    it = Shipment.of(task)
    try:
        naming.require_usable(
            workspace, link, task, it.branch, existing=it.existing, allow_protected=it.allow_protected
        )
    except BadAnswer:
        ledger.note_fact(workspace, task, **{proposal.RENAME: YES})
        raise


def _follow_up(workspace: Workspace, link: Link, task: Task) -> None:
    shipment, commit = Shipment.of(task), forms.commit_of(task)
    branch, direct = shipment.branch, shipment.branch == shipment.target
    url = _open(workspace, link.host, task) if link.host and not direct else None
    obstacle = None if branch == task.branch else merging.fast_forward(workspace.worktrees, branch, commit)
    if obstacle and link.remote is None:
        ledger.wait(workspace, task, f"{branch} cannot be moved: {obstacle}", RETRY)
        return
    if obstacle:
        # The work is safe on the remote, so the operator's branch may as well stay where it is.
        workspace.store.audit.record("branch_kept", DAEMON, f"{branch} was not moved: {obstacle}", task)
    if url:
        facts = {"published": commit, "outcome": f"its pull request is open: {url}"}
        ledger.decide(workspace, task, lambda now, pack: advance(noted(now, facts), pack))
        return
    if link.remote is None:
        outcome = f"left on the local branch {branch}; nothing was pushed"
    else:
        outcome = (
            f"pushed to {branch} on {link.name}" if direct else link.remote.next_step(branch, shipment.target)
        )
        outcome += f" (your local {branch} was not moved: {obstacle})" if obstacle else ""
    ledger.decide(workspace, task, lambda now, _: end(now, Phase.DONE, outcome))


def _open(workspace: Workspace, host: Host, task: Task) -> str:
    shipment, facts = Shipment.of(task), task.facts
    wanted = Proposal(
        shipment.branch,
        forms.commit_of(task),
        shipment.target,
        facts["pr.title"],
        facts["pr.body"],
        facts["pr.draft"] == YES,
        proposal.reviewers(facts["pr.reviewers"]),
    )
    try:
        opened = host.update_pull(shipment.pull, wanted) if shipment.pull else host.open_pull(wanted)
    except HostError as error:
        if error.status in _REFUSED:
            raise BadAnswer(str(error)) from None
        raise
    pull, warnings = opened.pull, " ".join(opened.warnings)
    with workspace.store.transaction():
        known = {"pull.number": str(pull.number), "pull.url": pull.url, WARNINGS: warnings}
        ledger.note_fact(workspace, task, **known)
        kind = "pull_updated" if shipment.pull else "pull_opened"
        workspace.store.audit.record(kind, DAEMON, f"{pull.url} {warnings}".strip(), task, url=pull.url)
    return pull.url
