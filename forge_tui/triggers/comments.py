"""Keeps the comment that tells an issue's readers how its task is going.

The comment is made of fixed sentences, stage names, numbers and commit ids. Nothing that an agent, a check or
an issue's author wrote goes into it, so it cannot leak a path or a secret, nor mention anybody.
"""

from dataclasses import replace

from forge_tui.hosting.issue_tracker import IssueTracker
from forge_tui.pipeline.facts import LANDED, PULL_NUMBER
from forge_tui.pipeline.task import Phase, Task
from forge_tui.pipeline.trigger import IssueRun, Standing
from forge_tui.store.audit import DAEMON
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.store.store import Store
from forge_tui.text import slug
from forge_tui.triggers import admission, issue_runs

_RETRIED_WITHIN = 30 * 86400
"""How long a failed or cancelled task is watched for a retry."""


def report(store: Store, tracker: IssueTracker, run: IssueRun, now: float) -> None:
    """Bring the run's comment up to date, and forget the run once there is no more to say."""
    task = store.tasks.lookup(run.task)
    text = f"**forge-tui:** {_progress(store, task) if task else _without_task(run.standing)}"
    if text != run.said:
        comment = tracker.keep_comment(run.issue, run.key, text, run.comment)
        with store.transaction():
            issue_runs.save(store, replace(run, comment=comment or run.comment, said=text))
            if comment and not run.comment:
                store.audit.record(AuditKind.ISSUE_COMMENTED, DAEMON, run.url, task, issue=run.issue)
    if _is_over(run, task, now):
        issue_runs.forget(store, run)


def _is_over(run: IssueRun, task: Task | None, now: float) -> bool:
    if task is None:
        return run.standing is not Standing.WAITING
    return task.phase is Phase.DONE or (task.ended or now) < now - _RETRIED_WITHIN


def _without_task(standing: Standing) -> str:
    if standing is Standing.WAITING:
        return "This issue is accepted, and waits for its turn. Edits from here on do not count."
    return f"No task was started: {admission.REASONS[standing]}."


def _progress(store: Store, task: Task) -> str:
    stages, pull = store.pack(task).stages, PULL_NUMBER.of(task)
    place = f"`{slug(stages[task.stage].name)}` (stage {task.stage + 1} of {len(stages)})"
    if task.phase is Phase.DONE:
        state = f"The task is done{_result(task)}."
    elif not task.live:
        state = f"The task {'failed' if task.phase is Phase.FAILED else 'was cancelled'} at {place}."
    elif task.paused or store.gates.pending_for_task(task.id):
        state = f"The task waits for the operator at {place}."
    else:
        state = f"The task is under way, at {place}."
    return f"{state} Its pull request is #{pull}." if pull else state


def _result(task: Task) -> str:
    if task.no_change:
        return ", and changed nothing"
    landed = LANDED.of(task)
    return f", and landed as {landed.after[:10]} in the operator's repository" if landed else ""
