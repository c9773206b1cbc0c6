"""Adds tasks, and edits, pauses, cancels and retries them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from forge_tui.commands import task_input
from forge_tui.engine import assignments, daemon_lock, race_entries, races, transitions
from forge_tui.engine.new_task import insert_task, require_free, target_and_tip
from forge_tui.engine.settings import Settings, load_settings
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ConfigError, ForgeError, suggest
from forge_tui.pipeline import batch, rules
from forge_tui.pipeline.mail import Box
from forge_tui.pipeline.move import Letter, Move, end, enter, next_turn
from forge_tui.pipeline.pack import Pack
from forge_tui.pipeline.task import Phase, Task
from forge_tui.repo.location import require_commits
from forge_tui.store.audit import OPERATOR
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.store.rows import EffectKind
from forge_tui.text import clean, one_line, slug


def find(workspace: Workspace, name: str) -> Task:
    """Returns the live task of that name, or else the latest. Its short name or id finds it too."""
    tasks, name = workspace.store.tasks, clean(name).strip()
    task = tasks.live_named(name) or tasks.named(name) or tasks.with_slug(name) or tasks.lookup(name)
    if task is None:
        known = {task.name for task in tasks.newest(12)}
        raise ForgeError(f'There is no task "{name}". {suggest(name, known)}')
    return task


def live(workspace: Workspace, name: str) -> Task:
    task = find(workspace, name)
    if not task.live:
        raise ForgeError(f'Task "{task.name}" has ended: it is {task.phase}.')
    return task


def usable_pack(settings: Settings, name: str | None) -> Pack:
    return settings.usable_pack(name)


def add(
    workspace: Workspace,
    name: str,
    text: str,
    *,
    pack: str | None = None,
    priority: int = 50,
    after: Sequence[str] = (),
    target: str | None = None,
    facts: Mapping[str, str] | None = None,
    keeps_behaviour: bool = False,
    accept: Sequence[str] = (),
    race: str | Sequence[str] | None = None,
) -> Task:
    """Add a task. With `race`, a list or entries between commas, a candidate does it for each entry."""
    criteria = task_input.valid_criteria(accept)
    store, name, text = workspace.store, task_input.valid_name(name), task_input.valid_text(text)
    require_commits(workspace.git)
    settings = load_settings(workspace.root)
    chosen = usable_pack(settings, pack)
    entered = {} if race is None else race_entries.read(settings, chosen, race)
    entered = {label: task_input.fitted(each, facts or {}, criteria) for label, each in entered.items()}
    chosen = chosen if entered else task_input.fitted(chosen, facts or {}, criteria)
    target, tip = target_and_tip(workspace, target or settings.config.target)
    task = Task(
        name,
        slug(name),
        text or name,
        0,
        target,
        priority=task_input.valid_priority(priority),
        facts=facts or {},
    )
    task = replace(task, keeps_behaviour=keeps_behaviour, criteria=criteria)
    if not chosen.stages[0].is_role:
        task = replace(task, base=tip, commit=tip)
    with store.transaction():
        task = replace(task, after=tuple(find(workspace, other).id for other in after))
        if entered:
            return transitions.release(workspace, races.insert(workspace, settings, task, entered, tip))
        return transitions.release(workspace, insert_task(workspace, task, chosen, OPERATOR))


def cancel(workspace: Workspace, name: str) -> Task:
    """End a task and its children. Commits stay on their branches, and uncommitted work is rescued."""
    store = workspace.store
    with store.transaction():
        task = live(workspace, name)
        if races.picked_or_itself(store, task).landing:
            hint = "" if daemon_lock.holder(workspace.state) else " Start forge-tui to let it finish."
            raise ForgeError(f'Task "{task.name}" is landing on {task.target} and cannot be cancelled.{hint}')
        store.audit.record(AuditKind.CANCEL, OPERATOR, "cancelled the task", task)
        leader = store.carrier(task)
        for held in store.assignments.held_for_task(leader.id):
            assignments.halt(store, held.role)
        if task.joins:
            task = _break_up(workspace, leader, task)
        task = transitions.apply(workspace, end(task, Phase.CANCELLED, "cancelled by the operator"))
        # Last first, so that none is told that a task ahead of it has gone.
        for child in reversed(store.tasks.children(task.id)):
            if child.live and not child.landing:
                cancel(workspace, child.name)
        return task


def retry(workspace: Workspace, name: str) -> Task:
    with workspace.store.transaction():
        task = find(workspace, name)
        if task.phase not in (Phase.FAILED, Phase.CANCELLED):
            raise ForgeError(
                f'Task "{task.name}" is {task.state}. Only a failed or cancelled one is retried.'
            )
        if races.is_part_of_one(workspace.store, task):
            return races.retry(workspace, task)
        parts = workspace.store.tasks.children(task.id)
        if parts and all(part.phase is Phase.DONE for part in parts):
            raise ForgeError(f'Every part of "{task.name}" is done, so there is nothing to try again.')
        for each in parts or [task]:
            if workspace.store.tasks.get(each.id).phase in (Phase.FAILED, Phase.CANCELLED):
                _revive(workspace, workspace.store.carrier(each))
        return workspace.store.carrier(workspace.store.tasks.get(task.id))


def _revive(workspace: Workspace, task: Task) -> None:
    """Bring back a task, and its parent if that has ended. A child that never started waits for its turn."""
    store = workspace.store
    for each in (task, *store.members(task)):
        require_free(workspace, each.name)
    store.audit.record(AuditKind.RETRY, OPERATOR, "asked for another try", task)
    if task.parent:
        parent = store.tasks.get(task.parent)
        task = replace(task, paused=parent.paused)
        if not parent.live:
            require_free(workspace, parent.name)
            transitions.apply(workspace, Move(next_turn(replace(parent, no_change=False), Phase.DELEGATED)))
    if task.parent and task.worker is None:
        transitions.apply(workspace, Move(next_turn(task, Phase.HELD)))
    else:
        transitions.apply(workspace, rules.on_retry(task, store.pack(task)))
    if task.parent:
        transitions.follow_children(workspace, task.parent)


def edit(workspace: Workspace, name: str, text: str) -> Task:
    """Change a task's text. A role that has it already is told."""
    store, text = workspace.store, task_input.valid_text(text)
    if not text:
        raise ConfigError("The task's text is empty. Say what is to be done.")
    with store.transaction():
        old = live(workspace, name)
        task, leader = store.tasks.change(old.id, text=text), store.carrier(old)
        for mail in store.mail.unfinished_for_task(leader.id):
            store.mail.change(mail.id, body=mail.body.replace(old.text, text, 1))
            store.owe(EffectKind.FILE_MAIL, mail.id)
        for held in store.assignments.held_for_task(leader.id):
            assignments.attach(
                store, held, f'The operator has changed the text of "{task.name}". Read it again above.'
            )
        store.audit.record(AuditKind.TASK_EDITED, OPERATOR, one_line(text, 200), task)
        for each in store.candidates(task):
            if each.task.live:
                edit(workspace, each.task.name, text)
        return task


def prioritise(workspace: Workspace, name: str, priority: int) -> Task:
    store = workspace.store
    with store.transaction():
        task = store.tasks.change(
            store.carrier(live(workspace, name)).id, priority=task_input.valid_priority(priority)
        )
        held = [number for each in store.assignments.of_task(task.id) for number in each.mail]
        for mail in store.mail.queued_for_task(task.id):
            # The priority is part of the file's name, so this is new mail.
            if not mail.rework and mail.id not in held:
                assignments.refile(store, mail.id, Box.DROPPED)
                assignments.send(workspace, replace(mail, priority=priority))
        store.audit.record(AuditKind.TASK_PRIORITISED, OPERATOR, f"priority {priority:02}", task)
        for child in store.tasks.children(task.id):
            if child.live:
                prioritise(workspace, child.name, priority)
        for each in store.candidates(task):
            if each.task.live:
                prioritise(workspace, each.task.name, priority)
        return task


def pause(workspace: Workspace, name: str, paused: bool = True) -> Task:
    """Hold a task and its children, or let them go on. A role at work is interrupted, and keeps its task."""
    store = workspace.store
    with store.transaction():
        task = replace(store.carrier(live(workspace, name)), paused=paused)
        transitions.save(store, task)
        for held in store.assignments.held_for_task(task.id):
            if paused:
                assignments.halt(store, held.role)
            else:
                assignments.nudge(store, held)
        store.audit.record(AuditKind.TASK_PAUSED if paused else AuditKind.TASK_RESUMED, OPERATOR, "", task)
        for child in store.tasks.children(task.id):
            if child.live and child.paused != paused:
                pause(workspace, child.name, paused)
        return task


def start_now(workspace: Workspace, name: str) -> Task:
    """Stop waiting for the tasks that this one comes after."""
    with workspace.store.transaction():
        task = live(workspace, name)
        if task.phase is not Phase.HELD:
            raise ForgeError(f'Task "{task.name}" has started already.')
        workspace.store.audit.record(
            AuditKind.TASK_RELEASED, OPERATOR, "no longer waits for other tasks", task
        )
        return transitions.apply(workspace, rules.start(replace(task, after=()), workspace.store.pack(task)))


def _break_up(workspace: Workspace, leader: Task, leaving: Task) -> Task:
    """Requeue the rest of a batch from their commits before it. Returns the leaver, on its own."""
    store = workspace.store
    everyone = [leader, *store.members(leader)]
    transitions.withdraw(store, leader)
    apart = [store.tasks.put(batch.leave_batch(task, leaving.joins)) for task in everyone]
    for task in apart:
        store.owe(EffectKind.MOVE_BRANCH, task.id)
        if task.id != leaving.id and task.leader is None:
            letter = Letter("(Daemon)", f'Its batch was broken up, because "{leaving.name}" was cancelled.')
            transitions.apply(workspace, enter(task, store.pack(task), task.stage, letter))
    return store.tasks.get(leaving.id)
