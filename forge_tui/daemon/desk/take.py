"""`next`: taking mail opens an assignment, and puts the worktree at the stage's input."""

import time
from dataclasses import replace

from forge_tui.daemon import capacity, ledger, post
from forge_tui.daemon.desk.brief import brief
from forge_tui.daemon.desk.call import Call
from forge_tui.daemon.desk.readiness import Start, make_ready, uncommitted
from forge_tui.daemon.supervision.recipe import must_relaunch
from forge_tui.daemon.swarmforge.copies import merge_copies
from forge_tui.daemon.workspace import mailbox_of
from forge_tui.pipeline import batch, rules
from forge_tui.pipeline.letter import Assignment, Box, Holding, Mail
from forge_tui.pipeline.pack import Receive
from forge_tui.pipeline.shared import gate_follows
from forge_tui.pipeline.task import Phase, Task
from forge_tui.store.rows import Reply

_NO_SLOT = Reply("NO_TASK\nToo many agents are at work. End your turn; you will be woken when it is yours.")


def take(call: Call) -> Reply:
    call.store.seats.change(call.seat.id, wakes=0)
    while True:
        if held := call.store.assignment(call.role):
            return _resume(call, held)
        merge_copies(call.workspace, call.seat)
        queue = post.offered(call.store, call.role)
        if not queue:
            return _nothing(call)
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


def _nothing(call: Call) -> Reply:
    task = post.awaiting(call.store, call.role)
    if task and (task.phase is Phase.GATED or gate_follows(task, call.store.pack(task))):
        return Reply(err=f'WAITING_FOR_APPROVAL: "{task.name}" awaits the operator. End your turn.', code=2)
    return Reply("NO_TASK")


def _open(call: Call, queue: list[Mail], task: Task | None) -> Reply | None:
    """None when the queue changed while the worktree was being made ready."""
    store = call.store
    as_batch = _receives_batches(call, task)
    chosen = _companions(call, queue, task) if as_batch else queue[:1]
    start = make_ready(call, [store.tasks.get(mail.task) for mail in chosen if mail.task]) if task else None
    if start:
        chosen = [mail for mail in chosen if mail.task in {each.id for each in start.tasks}]
    with store.transaction():
        if any(store.mail.get(mail.id).box is not Box.NEW for mail in chosen):
            return None
        held = _assign(call, chosen, start, as_batch)
    return call.keep(Reply(brief(call, held)))


def open_in_place(call: Call, task: Task, base: str) -> None:
    """Assign a queued task whose work, from `base` on, is in the worktree already."""
    mail = call.store.mail.find("task = ? AND +box = 'new'", task.id)
    _assign(call, mail, Start([task], base, base, spared=uncommitted(call)), False)


def _assign(call: Call, chosen: list[Mail], start: Start | None, as_batch: bool) -> Assignment:
    store = call.store
    held = Assignment(call.role, tuple(mail.id for mail in chosen), batch=as_batch, opened=time.time())
    if start:
        held = replace(held, task=start.tasks[0].id, attached=start.remarks, spared=start.spared)
    held = store.assignments.add(held)
    for mail in chosen:
        post.refile(store, mail.id, Box.IN_PROCESS, held.id if as_batch else None)
    if start:
        _begin(call, held, start)
    else:
        store.audit.record("taken", call.role, f"a note from {chosen[0].sender}", role=call.role)
    mailbox_of(call.seat).name_assignment(held.id)
    return held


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
