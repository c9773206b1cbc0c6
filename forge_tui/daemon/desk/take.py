"""`next`: taking mail opens an assignment, and puts the worktree at the stage's input."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from forge_tui.daemon import capacity, ledger, post
from forge_tui.daemon.desk.brief import brief
from forge_tui.daemon.desk.call import Call, Refused
from forge_tui.daemon.supervision.recipe import must_relaunch
from forge_tui.daemon.workspace import mailbox_of
from forge_tui.pipeline import batch, rules
from forge_tui.pipeline.letter import Assignment, Box, Holding, Mail
from forge_tui.pipeline.pack import Receive
from forge_tui.pipeline.task import Task
from forge_tui.repo import merging, rescue
from forge_tui.store.audit import DAEMON
from forge_tui.store.rows import Reply

_NO_SLOT = Reply("NO_TASK\nToo many agents are at work. End your turn; you will be woken when it is yours.")


@dataclass(frozen=True)
class Start:
    """The tasks that a worktree has been made ready for."""

    tasks: list[Task]
    base: str
    commit: str


def take(call: Call) -> Reply:
    call.store.seats.change(call.seat.id, wakes=0)
    while True:
        if held := call.store.assignment(call.role):
            return _resume(call, held)
        queue = post.offered(call.store, call.role)
        if not queue:
            return Reply("NO_TASK")
        task = call.store.tasks.get(queue[0].task) if queue[0].task else None
        if task and must_relaunch(call.workspace, call.settings, call.seat, task, at_once=True):
            call.store.seats.change(call.seat.id, called=call.seat.called or time.time())
            return Reply("NO_TASK\nEnd your turn now. You will be started afresh for the next task.")
        if not capacity.admits(call.workspace, call.settings, call.role):
            return _NO_SLOT
        if reply := _open(call, queue, task):
            return reply


def _resume(call: Call, held: Assignment) -> Reply:
    store = call.store
    if post.on_hold(store, store.tasks.get(held.task) if held.task else None):
        return Reply("NO_TASK\nWork is paused. End your turn; you will be woken when it goes on.")
    if not capacity.admits(call.workspace, call.settings, call.role):
        return _NO_SLOT
    with store.transaction():
        if store.assignment(call.role) is None:
            return Reply("NO_TASK")
        current = store.assignments.change(post.reopen(store, held).id, unread=False)
    mailbox_of(call.seat).name_assignment(held.id)
    return Reply(brief(call, current, resumed=held.state is Holding.SUSPENDED))


def _open(call: Call, queue: list[Mail], task: Task | None) -> Reply | None:
    """None when the queue changed while the worktree was being made ready."""
    store = call.store
    as_batch = _receives_batches(call, task)
    chosen = _companions(call, queue, task) if as_batch else queue[:1]
    start = task and _make_ready(call, [store.tasks.get(mail.task) for mail in chosen if mail.task])
    if start:
        chosen = [mail for mail in chosen if mail.task in {each.id for each in start.tasks}]
    with store.transaction():
        if any(store.mail.get(mail.id).box is not Box.NEW for mail in chosen):
            return None
        held = Assignment(call.role, tuple(mail.id for mail in chosen), batch=as_batch, opened=time.time())
        held = store.assignments.add(replace(held, task=task.id if task else None))
        for mail in chosen:
            post.refile(store, mail.id, Box.IN_PROCESS, held.id if as_batch else None)
        if start:
            _begin(call, held, start)
        else:
            store.audit.record("taken", call.role, f"a note from {chosen[0].sender}", role=call.role)
        mailbox_of(call.seat).name_assignment(held.id)
    return call.keep(Reply(brief(call, held)))


def _receives_batches(call: Call, task: Task | None) -> bool:
    pack = call.store.pack(task) if task else call.settings.pack
    stages = [pack.stages[task.stage]] if task else [s for s in pack.stages if s.name == call.role]
    return any(stage.receive is Receive.BATCH for stage in stages)


def _companions(call: Call, queue: list[Mail], task: Task | None) -> list[Mail]:
    """Mail of the top priority that may travel with the first."""
    first, store = queue[0], call.store
    level = [mail for mail in queue if mail.priority == first.priority and not mail.rework]
    if task is None:
        return [mail for mail in level if mail.task is None]
    if first.rework or not store.pack(task).batches:
        return [first]
    return [mail for mail in level if mail.task and batch.together(task, store.tasks.get(mail.task))]


def _make_ready(call: Call, tasks: list[Task]) -> Start:
    leader, git = tasks[0], call.git
    tip = git.tip(leader.target)
    base = leader.base or tip
    if base is None:
        raise Refused(f"the task's target branch {leader.target} does not exist. Ask the operator.", code=1)
    if saved := rescue.reset(git, call.role, call.seat.branch, leader.commit or base):
        call.store.audit.record("rescued", DAEMON, f"earlier work is at {saved}", role=call.role, ref=saved)
    taken = [leader]
    for task in tasks[1:]:
        if merging.merge(git, task.commit or base, f"Merge {task.name} into a batch"):
            # It stays in the queue and goes on its own.
            git.run("merge", "--abort")
        else:
            taken.append(task)
    commit = git.run("rev-parse", "HEAD")
    if len(taken) > 1 and tip:
        base = git.merge_base(tip, commit) or base
    if leader.merge_in:
        merging.merge(git, leader.merge_in, f"Merge {leader.target}")
    call.workspace.worktrees.furnish(Path(call.seat.worktree))
    return Start(taken, base, commit)


def _begin(call: Call, held: Assignment, start: Start) -> None:
    store = call.store
    tasks = [store.tasks.get(task.id) for task in start.tasks]
    if len(tasks) > 1:
        for each in [member for task in tasks for member in (task, *store.members(task))]:
            store.tasks.put(batch.joined(each, held.id, tasks[0]))
    leader = rules.taken(store.tasks.get(tasks[0].id), start.base, start.commit)
    if len(tasks) > 1:
        leader = batch.led(leader, tasks)
    for task in ledger.save(store, leader):
        store.audit.record("taken", call.role, "in a batch" if len(tasks) > 1 else "", task, role=call.role)
    store.seats.change(call.seat.id, context=leader.id)
