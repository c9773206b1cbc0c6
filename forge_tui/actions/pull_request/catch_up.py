"""Catches a task up with branches that moved while it was under way, by merges in a scratch worktree."""

from dataclasses import replace

from forge_tui.actions.pull_request.forms import commit_of
from forge_tui.actions.pull_request.remote_host import RemoteHost
from forge_tui.engine import own_change, transitions
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline import facts, rework
from forge_tui.pipeline.handoff import listed
from forge_tui.pipeline.move import Move, with_facts
from forge_tui.pipeline.pack import Pack
from forge_tui.pipeline.pull_request import PullRequestState
from forge_tui.pipeline.task import Task
from forge_tui.repo import lineage, merging
from forge_tui.repo.git import Git
from forge_tui.store.audit import DAEMON
from forge_tui.store.audit_kinds import AuditKind


def merge_target_or_send_back(workspace: Workspace, task: Task, target: str, tip: str | None) -> bool:
    """Try the merge with the target, and say whether it is clean. A conflict goes back to the coder."""
    commit, git = commit_of(task), workspace.git
    if tip is None or facts.MERGES_CLEANLY.of(task) == facts.Pair(tip, commit):
        return True
    if not git.descends(commit, tip) and git.merge_base(commit, tip):
        _, conflicts = _merge(workspace, commit, target, tip)
        if conflicts:
            _send_back(workspace, task, target, tip, conflicts, foreign=False)
            return False
    transitions.note_fact(workspace, task, **facts.MERGES_CLEANLY.entry(facts.Pair(tip, commit)))
    return True


def drop_withdrawn_commits(workspace: Workspace, task: Task, target_tip: str | None) -> bool:
    """Before the first push, take out what the operator has taken off the target. Says whether it did."""
    git, state, base = workspace.git, PullRequestState.of(task), task.base
    tip = git.tip(task.target)
    if state.pushed or state.existing or base is None or tip is None or git.descends(tip, base):
        return False
    # A base that came from the remote, or is public there, was not withdrawn.
    if base not in lineage.former_tips(git, task.target) or (target_tip and git.descends(target_tip, base)):
        return False
    own = own_change.without_stale(workspace, task, commit_of(task))
    transitions.decide(workspace, task, lambda now, pack: rework.on_commit_replaced(now, pack, own, tip))
    return True


def merge_branch_or_send_back(workspace: Workspace, link: RemoteHost, task: Task) -> bool:
    """Merge in any commits that the task's branch has gained, here or on the remote.

    Returns True if there were none. Otherwise the result is checked, reviewed and approved like any other.
    """
    state, commit = PullRequestState.of(task), commit_of(task)
    if not (state.existing or state.pushed):
        return True
    branch = state.branch
    for tip in (workspace.git.tip(branch) if branch != task.branch else None, link.tip(branch)):
        if tip and not workspace.git.descends(commit, tip):
            _take_in(workspace, task, branch, tip, foreign=state.pushed is not None)
            return False
    return True


def _take_in(workspace: Workspace, task: Task, branch: str, tip: str, *, foreign: bool) -> None:
    """Merge a branch's new commits. A `foreign` tip holds the task's own, so it cannot be its base."""
    merged, conflicts = _merge(workspace, commit_of(task), branch, tip)
    if conflicts:
        _send_back(workspace, task, branch, tip, conflicts, foreign=foreign)
        return

    def rule(now: Task, pack: Pack) -> Move:
        text = f"merged the new commits of {branch}, up to commit {tip[:10]}"
        workspace.store.audit.record(AuditKind.CAUGHT_UP, DAEMON, text, now, commit=merged)
        return rework.on_commit_replaced(now, pack, merged, now.base if foreign else tip)

    transitions.decide(workspace, task, rule)


def _merge(workspace: Workspace, commit: str, branch: str, tip: str) -> tuple[str, list[str]]:
    with workspace.worktrees.scratch(commit) as path:
        conflicts = merging.merge(Git(path), tip, f"Merge {branch}")
        return Git(path).head(), conflicts


def _send_back(
    workspace: Workspace, task: Task, branch: str, tip: str, paths: list[str], *, foreign: bool
) -> None:
    def rule(now: Task, pack: Pack) -> Move:
        workspace.store.audit.record(AuditKind.CONFLICT, DAEMON, f"with {branch}: {listed(paths)}", now)
        now = with_facts(now, facts.NOT_A_BASE.entry(tip)) if foreign else replace(now, target=branch)
        return rework.on_conflict(now, pack, branch, tip, paths)

    transitions.decide(workspace, task, rule)
