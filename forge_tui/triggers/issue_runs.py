"""Records each labelling of an issue once, and starts the tasks of those that were admitted."""

import hashlib
from dataclasses import replace

from forge_tui.config.triggers import Trigger
from forge_tui.engine.settings import Settings
from forge_tui.engine.workspace import Workspace
from forge_tui.hosting.host import Issue
from forge_tui.hosting.issue_tracker import IssueEvent, LabelledIssue
from forge_tui.hosting.quoting import quote_issue
from forge_tui.pipeline.alert_kinds import TRIGGER_CAP
from forge_tui.pipeline.facts import ISSUE_NUMBER, ISSUE_TITLE
from forge_tui.pipeline.trigger import IssueRun, Standing
from forge_tui.store.audit import DAEMON
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.store.store import Store
from forge_tui.triggers import admission, states

_UNANSWERED = (Standing.TOO_EARLY, Standing.LABELLER_UNLISTED)
"""Nobody who is listed has asked the trigger for anything, so these get no comment."""


def followed(store: Store) -> tuple[IssueRun, ...]:
    return store.triggers.issue_runs.get() or ()


def waiting(store: Store, trigger: str) -> list[IssueRun]:
    return [run for run in followed(store) if run.standing is Standing.WAITING and run.trigger == trigger]


def save(store: Store, run: IssueRun) -> None:
    with store.transaction():
        runs = {it.key: it for it in (*followed(store), run)}
        store.triggers.issue_runs.set(tuple(runs.values()))


def forget(store: Store, run: IssueRun) -> None:
    """Stop following a run. Its labelling stays recorded."""
    with store.transaction():
        store.triggers.issue_runs.set(tuple(it for it in followed(store) if it.key != run.key) or None)


def is_recorded(store: Store, issue: Issue, labelling: IssueEvent) -> bool:
    return store.triggers.handled(_key(issue, labelling)).get()


def record(store: Store, trigger: Trigger, found: LabelledIssue, now: float) -> None:
    """Judge a new labelling. An admitted one waits, with the text that was labelled."""
    issue, key = found.issue, _key(found.issue, found.labelling)
    with store.transaction():
        # The host's times are whole seconds.
        early = found.labelling.at < int(states.state_of(store, trigger, now).since)
        standing = Standing.TOO_EARLY if early else admission.judge(trigger, found)
        run = IssueRun(key, trigger.name, issue.number, issue.url, standing, admission.people(found))
        store.triggers.handled(key).set(True)
        for earlier in waiting(store, trigger.name):
            if earlier.url == issue.url:
                refuse(store, earlier, Standing.WITHDRAWN)
        if standing is Standing.WAITING:
            save(store, replace(run, title=issue.title, request=quote_issue(issue)))
        else:
            refuse(store, run, standing)


def refuse(store: Store, run: IssueRun, why: Standing) -> None:
    text = f"{run.trigger} started no task for issue #{run.issue}: {admission.REASONS[why]}"
    with store.transaction():
        store.audit.record(
            AuditKind.TRIGGER_REFUSED,
            DAEMON,
            text,
            trigger=run.trigger,
            issue=run.issue,
            why=why,
            people=run.people,
        )
        if why not in _UNANSWERED:
            save(store, replace(run, standing=why, title="", request=""))
        if not waiting(store, run.trigger):
            store.resolve(TRIGGER_CAP, run.trigger)


def start(workspace: Workspace, settings: Settings, trigger: Trigger, run: IssueRun, now: float) -> None:
    """Start a waiting run's task, unless a pause or the cap holds it, or it may not run any more."""
    store = workspace.store
    with store.transaction():
        if not all(map(trigger.allows, run.people)):
            refuse(store, run, Standing.WITHDRAWN)
        elif any(ISSUE_NUMBER.of(task) == run.issue for task in store.live_tasks()):
            refuse(store, run, Standing.UNDER_WAY)
        elif states.is_capped(store, trigger, now):
            states.tell_of_cap(store, trigger, now)
        elif not store.values.paused.get():
            cause = f"issue #{run.issue}, written and labelled by {', '.join(run.people)}"
            facts = ISSUE_NUMBER.entry(run.issue) | ISSUE_TITLE.entry(run.title)
            occasion = states.Occasion(f"#{run.issue}", cause, run.request, facts)
            task = states.start_task(workspace, settings, trigger, occasion, now)
            save(store, replace(run, standing=Standing.STARTED, task=task.id, title="", request=""))


def _key(issue: Issue, labelling: IssueEvent) -> str:
    # The address is left out, because a repository may be renamed.
    return hashlib.sha256(f"{issue.number} {labelling.id} {labelling.at:.0f}".encode()).hexdigest()[:20]
