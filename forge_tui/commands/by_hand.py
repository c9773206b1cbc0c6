"""Lets the operator work on a task by hand, and sends that work through the same checks as a role's."""

from dataclasses import replace
from pathlib import Path

from forge_tui.commands import tasks
from forge_tui.engine import assignments, transitions
from forge_tui.engine.handoff_validation import HandoffClaim, accept, validate
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.pipeline import rules
from forge_tui.pipeline.task import Phase, Task
from forge_tui.repo import rescue
from forge_tui.repo.git import Git
from forge_tui.seats import left_settings
from forge_tui.store.audit import OPERATOR
from forge_tui.store.audit_kinds import AuditKind


def checkout(workspace: Workspace, name: str) -> Path:
    """Returns where to work: the worktree of the role that holds the task, or else one made for it."""
    task = workspace.store.carrier(tasks.live(workspace, name))
    path = _place(workspace, task)
    if path == _own_place(workspace, task):
        start, branch = _start(workspace, task), f"forge/by-hand/{task.slug}"
        workspace.worktrees.exclude()
        workspace.worktrees.ensure(path, branch, start)
        if not Git(path).descends("HEAD", start):
            rescue.reset(Git(path), "operator", branch, start)
        workspace.worktrees.furnish(path)
    for seat in workspace.store.seats.all():
        if Path(seat.worktree) == path:
            left_settings.set_aside(workspace, seat)
    return path


def hand_back(workspace: Workspace, name: str) -> Task:
    """Hand over that checkout's HEAD in the role's place. It meets the same rules, checks and gates."""
    store = workspace.store
    seen = store.carrier(tasks.live(workspace, name))
    pack, path = store.pack(seen), _place(workspace, seen)
    index = seen.stage if pack.stages[seen.stage].is_role else pack.author_before(seen.stage)
    if not path.is_dir() or index is None or seen.landing or seen.phase in (Phase.HELD, Phase.DELEGATED):
        raise ForgeError(
            f'There is no work by hand on "{seen.name}" to take now. See `forge-tui task shell`.'
        )
    start = _start(workspace, seen)
    task = rules.on_taken(replace(seen, stage=index), seen.base or start, start)
    found = validate(workspace, Git(path), task, HandoffClaim())
    if found.problems:
        raise ForgeError("\n- ".join([f"{path} cannot be handed back:", *found.problems]))
    with store.transaction():
        if store.tasks.get(seen.id).turn != seen.turn:
            raise ForgeError(f'"{seen.name}" has moved meanwhile. Look at it, and hand back again.')
        for held in store.assignments.held_for_task(seen.id):
            assignments.halt(store, held.role)
        task = accept(workspace, task, found)
        store.audit.record(
            AuditKind.HANDOFF, OPERATOR, f"by hand, in place of {pack.stages[index].name}", task
        )
        # No role is asked to explain the operator's own commit.
        task = replace(task, failures=0, told=(*task.told, index))
        return transitions.apply(workspace, rules.on_handoff(task, pack, found.changed))


def _start(workspace: Workspace, task: Task) -> str:
    start = task.commit or workspace.git.tip(task.target)
    if start is None:
        raise ForgeError(f"The task's target branch {task.target} does not exist.")
    return start


def _own_place(workspace: Workspace, task: Task) -> Path:
    return workspace.location.worktrees / f"by-hand.{task.slug}"


def _place(workspace: Workspace, task: Task) -> Path:
    held = workspace.store.assignments.held_for_task(task.id)
    own = _own_place(workspace, task)
    unsent = own.is_dir() and not (
        task.commit and Git(own).descends(task.commit, "HEAD") and not Git(own).dirty()
    )
    return Path(workspace.seat(held[-1].role).worktree) if held and not unsent else own
