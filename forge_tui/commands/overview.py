"""Reads the state of a project at one instant, for `status` to print and the cockpit to draw."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from forge_tui.engine import assignments, daemon_lock, seating
from forge_tui.engine.settings import Settings
from forge_tui.engine.swarmforge.seat_places import placed
from forge_tui.engine.workspace import Workspace, is_alive
from forge_tui.pipeline import children, race, rules
from forge_tui.pipeline.alert import Alert
from forge_tui.pipeline.gate import Gate
from forge_tui.pipeline.mail import Box, Holding
from forge_tui.pipeline.pack import Pack
from forge_tui.pipeline.result import Result, Status
from forge_tui.pipeline.seat import RoleState, Seat
from forge_tui.pipeline.task import Phase, Task, TaskState
from forge_tui.projects import agent_cap
from forge_tui.store.rows import Measurement
from forge_tui.store.store import Store

NO_CHANGE = "no change"
RECENT = 100
"""How many ended tasks an overview holds."""


@dataclass(frozen=True)
class RoleView:
    seat: Seat
    task: str | None
    new: int
    in_process: int
    failed: int


@dataclass(frozen=True)
class TaskView:
    task: Task
    pack: Pack
    state: TaskState
    why: str
    """Why it waits, what it is doing, or how it ended."""
    checks: tuple[Result, ...] = ()
    """The latest result of each check; left empty for a task that has ended."""
    batch: tuple[str, ...] = ()
    """The other tasks that travel with it."""
    parent: str | None = None
    children: tuple[Task, ...] = ()
    failure: Result | None = None
    """The newest result that stops a live task, or that sent it back with flags.

    It goes once it is overridden, or new work is checked.
    """

    @property
    def failure_words(self) -> str:
        return objection(self.failure) if self.failure else ""

    @property
    def label(self) -> str:
        """Its state as people read it. A task that changed nothing is done, but no success."""
        return NO_CHANGE if self.task.no_change else self.state.value

    @property
    def stage(self) -> str | None:
        return None if self.task.phase is Phase.DONE else self.pack.stages[self.task.stage].name


@dataclass(frozen=True)
class GateView:
    gate: Gate
    task: str | None


@dataclass(frozen=True)
class Overview:
    daemon: daemon_lock.Holder | None
    paused: bool
    stopped: bool
    roles: tuple[RoleView, ...]
    tasks: tuple[TaskView, ...]
    gates: tuple[GateView, ...]
    """Pending, oldest first. With `alerts`, this is "Needs you"."""
    alerts: tuple[Alert, ...]
    events: int
    """The length of the audit log, which grows with every transition."""


def overview(workspace: Workspace, pack: Pack | None, settings: Settings | None = None) -> Overview:
    """Reads the project's state. The default `pack`'s roles come first, even if they never ran.

    With `settings`, so do the further seats that no daemon has stored yet.
    """
    store, daemon = workspace.store, daemon_lock.holder(workspace.state)
    with store.reading():
        known = seating.planned(workspace, settings) if settings and not daemon else store.seats.all()
        roles = pack.roles if pack else ()
        seats = {role: workspace.new_seat(role) for role in roles} | {seat.name: seat for seat in known}
        ended = store.tasks.last_ended(RECENT)
        return Overview(
            daemon=daemon,
            paused=store.values.paused.get(),
            stopped=store.values.stopped.get(),
            roles=tuple(
                role_view(store, _placed(workspace, pack, seat), bool(daemon))
                for seat in seating.in_order(seats.values(), roles)
                if not seating.has_left(store, seat)
            ),
            tasks=tuple(
                task_view(store, task, bool(daemon))
                for task in sorted((*store.live_tasks(), *ended), key=lambda t: t.id)
            ),
            gates=tuple(gate_view(store, gate) for gate in store.pending_gates()),
            alerts=tuple(store.open_alerts()),
            events=store.audit.length(),
        )


def _placed(workspace: Workspace, pack: Pack | None, seat: Seat) -> Seat:
    return seat if seat.launched else replace(seat, worktree=placed(workspace, pack, seat.name).worktree)


def role_view(store: Store, seat: Seat, watched: bool) -> RoleView:
    if seat.pid and not watched:
        if is_alive(seat):
            seat = replace(
                seat, state=RoleState.UNKNOWN, reason="it is running, but no daemon is watching it"
            )
        else:
            seat = replace(
                seat, state=RoleState.DEAD, reason="it exited while no daemon was watching", pid=None
            )
    held = store.assignment(seat.name)
    task = store.tasks.get(held.task).name if held and held.task and held.state is Holding.OPEN else None
    counts = (store.mail.count_in_box(box, seat.name) for box in (Box.NEW, Box.IN_PROCESS, Box.FAILED))
    return RoleView(seat, task, *counts)


def gate_view(store: Store, gate: Gate) -> GateView:
    return GateView(gate, store.tasks.get(gate.task).name if gate.task else None)


def task_view(store: Store, task: Task, watched: bool = True) -> TaskView:
    """Describe a task. With no daemon it is not `watched`, and the progress that it last showed is stale."""
    pack = store.pack(task)
    parent, parts = store.tasks.get(task.parent).name if task.parent else None, store.tasks.children(task.id)
    view = TaskView(task, pack, task.state, task.reason, parent=parent, children=tuple(parts))
    if not task.live:
        return view
    leader = store.carrier(task)
    latest = {each.result.name: each for each in store.measurements.of_task(leader.id)}
    others = tuple(each.name for each in (leader, *store.members(leader)) if each.id != task.id)
    hold = _why_held(store, leader)
    progress = store.values.progress(leader.id).get()
    if progress and not watched:
        progress = "its checks start again when a daemon runs"
    why = _why_gated(store, task) or task.reason or hold or progress or _queued_why(store, leader, pack)
    state = TaskState.WAITING if hold else task.state
    if task.phase is Phase.DELEGATED:
        said = [children.progress(parts), children.what_blocks(parts)]
        why = "; ".join(
            filter(None, (why, *([race.progress(store.candidates(task))] if race.is_race(pack) else said)))
        )
        state = state if children.any_moving(parts) else TaskState.WAITING
    checks, failure = tuple(each.result for each in latest.values()), _failure(leader, latest.values())
    return replace(view, state=state, why=why, checks=checks, batch=others, failure=failure)


def _failure(task: Task, latest: Iterable[Measurement]) -> Result | None:
    """Returns the newest result that objects, among those for the last commit that was measured."""
    newest = sorted(latest, key=lambda each: -each.id)
    if not newest or (task.phase is Phase.CHECKING and newest[0].commit != task.commit):
        return None
    results = [each.result for each in newest if each.commit == newest[0].commit]
    # An override names the task's commit: the measured one, or the present one if a merge was measured.
    then = replace(task, commit=newest[0].commit)
    blocking = rules.blocking(task, rules.blocking(then, results))
    told = task.stage in task.told and task.phase in (Phase.QUEUED, Phase.WORKING)
    return next(iter(blocking or [result for result in results if told and result.questions]), None)


def objection(result: Result) -> str:
    """Says in one line what a check has against a commit."""
    if result.questions and not result.blocks:
        return f"{result.name} flagged: {result.questions[0].text}"
    return f"{result.name} {'could not run' if result.status is Status.ERROR else 'failed'}: {result.outcome}"


def _why_gated(store: Store, task: Task) -> str:
    """Speaks to the operator. The stored reason does not, because agents read it too."""
    gates = store.pending_gates() if task.phase is Phase.GATED else ()
    return next(
        (f"{gate.kind} waits for you" for gate in gates if gate.task == task.id and gate.stage is not None),
        "",
    )


def _why_held(store: Store, task: Task) -> str:
    if task.paused:
        return "paused by the operator"
    if store.values.paused.get():
        return "the swarm is paused"
    over = any(gate.stops_spending_on(task) for gate in store.pending_gates())
    return "over budget" if over else agent_cap.why_waiting(store, task)


def _queued_why(store: Store, task: Task, pack: Pack) -> str:
    role = pack.stages[task.stage].seat_name
    seat = store.seat(role) if task.phase is Phase.QUEUED else None
    if seat is None:
        return ""
    if holder := store.assignments.held_for_task(task.id):
        seat = store.seat(holder[0].role) or seat
    elif seat.shares_queue and not seat.is_further:
        return _why_not_started(store, task) or f"waits for one of the {seat.count} seats of {role}"
    held = store.assignment(seat.name)
    if held and held.task and held.task != task.id:
        return f"{role} is busy with {store.tasks.get(held.task).name}"
    if seat.state is RoleState.STOPPED and not seat.halted:
        return _why_not_started(store, task) or "waits for its agent to start"
    state = "in an unknown state" if seat.state is RoleState.UNKNOWN else seat.state
    return _why_not_started(store, task) or f"{seat.name} is {state}"


def _why_not_started(store: Store, task: Task) -> str:
    other = None if task.commit else assignments.awaited_landing(store, task.id)
    return f"starts once {other.name} has landed, to avoid a conflict" if other else ""


def view_of_task(workspace: Workspace, task_id: int) -> TaskView:
    watched = bool(daemon_lock.holder(workspace.state))
    return task_view(workspace.store, workspace.store.tasks.get(task_id), watched)


def view_of_gate(workspace: Workspace, gate: Gate) -> GateView:
    return gate_view(workspace.store, gate)


def every_task(workspace: Workspace) -> list[TaskView]:
    watched = bool(daemon_lock.holder(workspace.state))
    return [task_view(workspace.store, task, watched) for task in workspace.store.tasks.all()]


def pending_gates(workspace: Workspace) -> list[GateView]:
    return [gate_view(workspace.store, gate) for gate in workspace.store.pending_gates()]


def bell(workspace: Workspace) -> Path:
    """Returns the folder that changes whenever any process changes the project's state."""
    return workspace.store.bell
