"""The `merge` action, which checks a task's change on its target's tip and then lands it there."""

import hashlib
import time

from forge_tui.actions import landing_commit, merge_secrets, verify
from forge_tui.actions.landing_commit import Conflict
from forge_tui.actions.pull_request.forms import begin_landing
from forge_tui.config.project import load_config
from forge_tui.engine import landing_order, own_change, questions, transitions
from forge_tui.engine.check_runs import CheckRunner
from forge_tui.engine.landed import change_on_target
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.pipeline import facts, landing, rules
from forge_tui.pipeline.facts import Change
from forge_tui.pipeline.move import end, end_unchanged
from forge_tui.pipeline.task import Phase, Task
from forge_tui.repo import lineage, merging
from forge_tui.store.audit import DAEMON
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.store.rows import Measurement

RETRY = 2.0
_FIRST_WAIT, _LONGEST_WAIT = 5, 300
"""After a failure to make the commit. Each try may ask the operator for a passphrase."""


def land(bench: CheckRunner, task: Task) -> None:
    workspace, git = bench.workspace, bench.workspace.git
    tip = git.tip(task.target)
    if task.commit is None or not has_changes(workspace, task):
        _end(workspace, task, lambda now, _: end_unchanged(now, "no change, so nothing landed"))
    elif tip is None:
        transitions.retry_later(
            workspace, task, f"its target branch {task.target} no longer exists. Restore it"
        )
    elif earlier := _landed_already(workspace, task, task.commit, tip):
        _landed(workspace, task, earlier)
    elif landing_order.give_way(workspace, task) or not _holds_no_secret(workspace, task, task.commit, tip):
        return
    elif (merged := merge_or_send_back(workspace, task, task.commit, tip, bench)) == tip:
        outcome = f"{task.target} has its change already, so nothing landed"
        _end(workspace, task, lambda now, _: end_unchanged(now, outcome))
    elif merged:
        _adopt_early_results(workspace, task, merged, tip)
        checked, base = _same_files(workspace, task, merged, tip)
        passed = verify.check_or_send_back(bench, task, workspace.store.pack(task).all_checks, checked, base)
        if passed and git.tip(task.target) == tip and not _stop_to_ask(workspace, task, checked, base):
            _move_target(workspace, task, Change(tip, merged))


def _landed_already(workspace: Workspace, task: Task, commit: str, tip: str) -> Change | None:
    """Find a landing that a crash kept from being recorded, or work that reached the target by hand."""
    git, known = workspace.git, facts.TRIAL_MERGE.of(task)
    if known and known.commit == commit and known.merged != known.tip:
        # After the crash, the operator may have amended the landing or taken it off again.
        taken_off = task.landing and known.merged in lineage.former_tips(git, task.target)
        if taken_off or git.descends(tip, known.merged):
            return Change(known.tip, known.merged)
    return change_on_target(workspace, task, commit) if git.descends(tip, commit) else None


def _holds_no_secret(workspace: Workspace, task: Task, commit: str, tip: str) -> bool:
    """Scan the task's own commits. One that the operator has dropped for its secret is not among them."""
    return merge_secrets.scan_or_send_back(workspace, task, own_change.stand_in(workspace, task, tip, commit))


def _adopt_early_results(workspace: Workspace, task: Task, merged: str, tip: str) -> None:
    """Make evidence of the checks that ran ahead, if what they expected has come true, file for file."""
    store, git = workspace.store, workspace.git
    early = store.values.foresight(task.id).get()
    if not (early and early.merged and early.is_for(task, early.base)):
        return
    came_true = lineage.trees_of(git, [early.merged, early.base]) == lineage.trees_of(git, [merged, tip])
    stage = store.pack(task).stages[task.stage].name
    with store.transaction():
        for result in early.results if came_true else ():
            verify.record(
                store, task, Measurement(task.id, stage, early.merged, early.base, result, time.time())
            )
        store.values.foresight(task.id).set(None)


def _same_files(workspace: Workspace, task: Task, merged: str, tip: str) -> tuple[str, str]:
    """Return a commit and base that were measured with the files of `merged` and `tip`, or else those two."""
    git, measured = workspace.git, workspace.store.measurements.of_task(task.id)
    pairs = dict.fromkeys([(task.commit, task.base), *((it.commit, it.base) for it in reversed(measured))])
    wanted = lineage.trees_of(git, [merged, tip])
    for commit, base in pairs:
        if commit and base and lineage.trees_of(git, [commit, base]) == wanted:
            return commit, base
    return merged, tip


def _stop_to_ask(workspace: Workspace, task: Task, merged: str, base: str) -> bool:
    """Open the gate before landing, if there is a reason for it."""
    found = questions.concerns(workspace, workspace.store.tasks.get(task.id), merged, base)
    if found:
        transitions.decide(
            workspace, task, lambda now, pack: landing.ask(now, found, rules.last_writer(now, pack))
        )
    return bool(found)


def has_changes(workspace: Workspace, task: Task) -> bool:
    ignored = [path for stage in workspace.store.pack(task).stages for path in stage.no_change_paths]
    changed = workspace.git.changed(task.base, task.commit) if task.base and task.commit else []
    return rules.is_substantial(changed, ignored)


def merge_or_send_back(
    workspace: Workspace, task: Task, commit: str, tip: str, runner: CheckRunner | None = None
) -> str | None:
    """Return the commit to land on `tip`, which is built once.

    A conflict sends the task to its last writer, and any other failure makes it wait.
    """
    runner = runner or CheckRunner(workspace, load_config(workspace.root))
    try:
        built = _build_once(runner, task, commit, tip)
    except ForgeError as error:
        detail = f"{error}\n\nIt is tried again later. `forge-tui task rerun {task.slug}` tries at once."
        transitions.retry_later(workspace, task, str(error), _FIRST_WAIT, _LONGEST_WAIT, detail=detail)
        return None
    if isinstance(built, Conflict):
        _send_back(workspace, task, tip, built)
        return None
    return built


def build_ahead(runner: CheckRunner, task: Task, expected: str) -> str | None:
    """Return the commit that the task would land on an expected tip, or None if it would not land."""
    workspace, commit = runner.workspace, task.commit
    # The commit that was built for a landing that has begun is what tells, after a crash, whether it ended.
    if commit is None or task.landing or facts.BEHIND.of(task) or not has_changes(workspace, task):
        return None
    if _landed_already(workspace, task, commit, expected):
        return None
    built = _build_once(runner, task, commit, expected)
    return None if isinstance(built, Conflict) or built == expected else built


def _build_once(runner: CheckRunner, task: Task, commit: str, tip: str) -> str | Conflict:
    workspace = runner.workspace
    texts = [runner.config.land, *(each.text for each in (task, *workspace.store.members(task)))]
    recipe, known = hashlib.sha256(repr(texts).encode()).hexdigest(), facts.TRIAL_MERGE.of(task)
    same = known and (known.tip, known.commit, facts.TRIAL_RECIPE.of(task)) == (tip, commit, recipe)
    if known and same and workspace.git.commit(known.merged):
        return known.merged
    built = landing_commit.build(runner, task, commit, tip)
    if not isinstance(built, Conflict):
        trial = facts.TRIAL_MERGE.entry(facts.TrialMerge(tip, commit, built))
        transitions.note_fact(workspace, task, **trial, **facts.TRIAL_RECIPE.entry(recipe))
    return built


def _send_back(workspace: Workspace, task: Task, tip: str, conflict: Conflict) -> None:
    store, paths = workspace.store, conflict.paths
    with store.transaction():
        if store.tasks.get(task.id).turn == task.turn:
            store.audit.record(AuditKind.CONFLICT, DAEMON, f"with {task.target}: {', '.join(paths)}", task)
            landing_order.keep_place(store, task, paths)
        transitions.decide(workspace, task, lambda now, pack: rules.on_conflict(now, pack, tip, paths))


def _move_target(workspace: Workspace, task: Task, change: Change) -> None:
    if not begin_landing(workspace, task):
        return
    if obstacle := merging.fast_forward(workspace.worktrees, task.target, change.after, change.before):
        transitions.retry_later(workspace, task, obstacle)
    else:
        _landed(workspace, task, change)


def _landed(workspace: Workspace, task: Task, change: Change) -> None:
    store, outcome = workspace.store, f"landed on {task.target}"
    with store.transaction():
        if store.tasks.get(task.id).turn == task.turn:
            store.audit.record(
                AuditKind.MERGED, DAEMON, outcome, task, commit=change.after, target=task.target
            )
            for each in (task, *store.members(task)):
                transitions.note_fact(workspace, each, **facts.LANDED.entry(change))
        _end(workspace, task, lambda now, _: end(now, Phase.DONE, outcome))


def _end(workspace: Workspace, task: Task, rule: transitions.Rule) -> None:
    with workspace.store.transaction():
        if transitions.decide(workspace, task, rule):
            landing_order.leave(workspace.store, task)
