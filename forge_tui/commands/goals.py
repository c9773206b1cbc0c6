"""Adds goals and reports on them. A goal is a task whose pack splits it into children."""

from dataclasses import dataclass

from forge_tui.commands import goal_plans, tasks
from forge_tui.commands.overview import TaskView, task_view
from forge_tui.config.packs import GOAL
from forge_tui.engine.costs import Figures, combined, spending
from forge_tui.engine.settings import load_settings
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError, suggest
from forge_tui.files import bundled
from forge_tui.pipeline import children, facts
from forge_tui.pipeline.gate import Gate
from forge_tui.pipeline.plan import Plan
from forge_tui.pipeline.task import Phase, Task
from forge_tui.text import clean


@dataclass(frozen=True)
class Blocker:
    """A task that waits for the operator."""

    task: Task
    why: str
    holds: tuple[str, ...]
    """The tasks that cannot start before it is done."""


@dataclass(frozen=True)
class GoalView:
    view: TaskView
    parts: tuple[TaskView, ...]
    """Its tasks, once the plan is approved."""
    costs: dict[int, Figures]
    """By task. The goal's own is the planner's."""
    blockers: tuple[Blocker, ...]
    gate: Gate | None = None
    plan: Plan = ()
    """The plan that waits at `gate`."""

    @property
    def cost(self) -> Figures:
        return combined(self.costs.values())


def add(
    workspace: Workspace,
    name: str,
    text: str,
    *,
    pack: str | None = None,
    priority: int = 50,
    target: str | None = None,
) -> Task:
    """Give a request to the planner. `pack` is for the tasks of its plan."""
    goal_plans.pack_for_tasks(workspace, pack)
    # A project's own pack of this name may be older than goals, and mean something else.
    splits = load_settings(workspace.root).pack_named(GOAL).plan_gate is not None
    planning = GOAL if splits else str(bundled("packs") / GOAL)
    known = facts.GOAL_PACK.entry(pack) if pack else {}
    return tasks.add(workspace, name, text, pack=planning, priority=priority, target=target, facts=known)


def every_goal(workspace: Workspace) -> list[Task]:
    return workspace.store.tasks.goals()


def find(workspace: Workspace, name: str) -> Task:
    """Return the live goal of that name, short name or id, or else the latest."""
    name, known = clean(name).strip(), every_goal(workspace)
    found = [it for it in known if it.name == name] or [it for it in known if name in (it.slug, str(it.id))]
    if not found:
        raise ForgeError(f'There is no goal "{name}". {suggest(name, {it.name for it in known[-12:]})}')
    return max(found, key=lambda it: (it.live, it.id))


def view_of_goal(workspace: Workspace, goal_id: int) -> GoalView:
    store = workspace.store
    with store.reading():
        goal, parts = store.tasks.get(goal_id), store.tasks.children(goal_id)
        pending = store.pending_gates()
        plans = ((gate, goal_plans.plan_at(workspace, gate)) for gate in pending if gate.task == goal.id)
        gate, plan = next((pair for pair in plans if pair[1]), (None, ()))
        reasons = ((it, _why_blocked(workspace, it, parts, pending)) for it in (goal, *parts))
        return GoalView(
            task_view(store, goal),
            tuple(task_view(store, part) for part in parts),
            dict(spending(store, goal.id).by_task),
            tuple(
                Blocker(it, why, _dependants(it, parts))
                for it, why in reasons
                if why and goal.phase is not Phase.CANCELLED
            ),
            gate,
            plan,
        )


def _why_blocked(workspace: Workspace, task: Task, parts: list[Task], pending: list[Gate]) -> str:
    carrier = workspace.store.carrier(task)
    for gate in pending:
        if gate.task == carrier.id:
            return f"its {gate.kind} gate is open. See it with `forge-tui gate show {gate.id}`"
    if task in children.blockers(parts):
        return f"{task.phase}: {task.reason}. `forge-tui task retry {task.slug}` tries it again"
    if task.paused and not (task.parent and workspace.store.tasks.get(task.parent).paused):
        return f"it is paused. `forge-tui {'task' if task.parent else 'goal'} resume {task.slug}` carries on"
    return task.reason if task.live and task.stalls else ""


def _dependants(task: Task, parts: list[Task]) -> tuple[str, ...]:
    """Name the tasks that come after this one or wait their turn behind it, and those after them."""
    held = {task.id: task.name}
    for part in parts:
        awaited = {*part.after, *(it.id for it in children.in_the_way(part, [task]))}
        if part.phase is Phase.HELD and not awaited.isdisjoint(held):
            held[part.id] = part.name
    return tuple(held.values())[1:]
