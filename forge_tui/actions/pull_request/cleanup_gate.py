"""The `cleanup` gate, which offers to delete a pull request's branches once the host has merged it."""

from collections.abc import Iterator
from dataclasses import dataclass

from forge_tui.actions.pull_request import forms
from forge_tui.actions.pull_request.pr_polling import pull_of
from forge_tui.actions.pull_request.remote_host import RemoteHost
from forge_tui.engine import transitions
from forge_tui.engine.check_runs import CheckRunner
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.hosting.branches import has_landed
from forge_tui.hosting.host import Pull, PullState
from forge_tui.pipeline import facts
from forge_tui.pipeline.gate import CLEANUP, Gate, yes_or_no
from forge_tui.pipeline.move import advance, is_answered
from forge_tui.pipeline.pull_request import PullRequestState
from forge_tui.pipeline.task import Task
from forge_tui.repo import refs
from forge_tui.repo.rescue import RESCUE_REFS
from forge_tui.store.audit import DAEMON
from forge_tui.store.audit_kinds import AuditKind


@dataclass(frozen=True)
class _Branch:
    name: str
    tip: str
    remote: str | None
    stays: str
    """Why it must not be deleted, if so."""

    @property
    def listed(self) -> facts.ListedBranch:
        return facts.ListedBranch(self.name, self.tip[:10], self.remote or "")

    def __str__(self) -> str:
        return f"{self.name} on {self.remote}" if self.remote else f"the local branch {self.name}"


def clean_up(bench: CheckRunner, task: Task) -> None:
    workspace, hosting = bench.workspace, RemoteHost.to(bench.config, PullRequestState.of(task).remote)
    pull = pull_of(hosting, task)
    if pull.state is not PullState.MERGED:
        raise ForgeError(f"The host no longer says that {pull.url} is merged, so nothing is removed.")
    branches = [*_remote(hosting, task, pull), *_local(workspace, hosting, task, pull)]
    if not is_answered(task):
        forms.ask(workspace, task, _gate(pull, branches))
        return
    for branch in branches:
        if _approved(branch, task):
            _delete(workspace, hosting, task, branch)
    transitions.decide(workspace, task, advance)


def _remote(hosting: RemoteHost, task: Task, pull: Pull) -> Iterator[_Branch]:
    remote, name = hosting.hosted()[0], PullRequestState.of(task).branch
    if tip := remote.fetch(name):
        protected = hosting.protects(name) or name in (pull.target, remote.default_branch())
        later = "" if tip == pull.head else "it has commits that were not merged"
        yield _Branch(name, tip, remote.name, "it is protected" if protected else later)


def _local(workspace: Workspace, hosting: RemoteHost, task: Task, pull: Pull) -> Iterator[_Branch]:
    git, state = workspace.git, PullRequestState.of(task)
    head = git.commit(pull.head) or hosting.hosted()[0].fetch_pull(pull.number)

    def why_it_stays(name: str, tip: str) -> str:
        if hosting.protects(name):
            return "it is protected"
        if state.existing and name == state.branch:
            return "it was yours before this task"
        if name in workspace.worktrees.listing().values():
            return "it is checked out"
        if git.descends(head, tip) or ((target := hosting.tip(pull.target)) and has_landed(git, tip, target)):
            return ""
        return "it has commits that were not merged"

    for name in dict.fromkeys((state.branch, task.branch)):
        if tip := git.tip(name):
            yield _Branch(name, tip, None, why_it_stays(name, tip))


def _gate(pull: Pull, branches: list[_Branch]) -> Gate:
    going = [branch for branch in branches if not branch.stays]
    preview = (
        "\n".join(["Approving deletes:", *(f"- {line}" for line in going)]) if going else "Nothing to delete."
    )
    return Gate(
        CLEANUP,
        f"The pull request is merged: clean up its branches\n\n{pull.url}\n\n{preview}",
        fields=(
            yes_or_no("delete_remote", "Delete the remote branch listed", True),
            yes_or_no("delete_local", "Delete the local branches listed", True),
        ),
        flags=tuple(f"Kept: {branch}, because {branch.stays}." for branch in branches if branch.stays),
        facts=facts.CLEANUP_LISTED.entry(tuple(branch.listed for branch in going)),
    )


def _approved(branch: _Branch, task: Task) -> bool:
    """Whether the gate listed this branch at this tip, the operator agreed, and it may still be deleted."""
    wanted = (facts.DELETE_REMOTE if branch.remote else facts.DELETE_LOCAL).of(task)
    return wanted and not branch.stays and branch.listed in facts.listed_for_cleanup(task)


def _delete(workspace: Workspace, hosting: RemoteHost, task: Task, branch: _Branch) -> None:
    if branch.remote:
        hosting.hosted()[0].delete(branch.name, branch.tip)
    else:
        # After a squash nothing else holds these commits, and the task's record names them.
        refs.update(workspace.git, f"{RESCUE_REFS}/merged/{task.slug}-{branch.tip[:10]}", branch.tip)
        refs.delete_branch(workspace.git, branch.name, branch.tip)
    text = f"{branch}, at {branch.tip[:10]}"
    workspace.store.audit.record(AuditKind.BRANCH_DELETED, DAEMON, text, task, branch=branch.name)
