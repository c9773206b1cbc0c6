"""Approves and rejects gates. Nothing else lets a task past one."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from forge_tui import memory
from forge_tui.commands import forms, goal_plans, swarm, tasks, verdicts
from forge_tui.commands.comments import quoted, require_file
from forge_tui.engine import assignments, briefs, old_failures, races, transitions
from forge_tui.engine.settings import load_settings
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ConfigError, ForgeError, suggest
from forge_tui.pipeline import rework, rules
from forge_tui.pipeline.comments import Comment, request_for_changes
from forge_tui.pipeline.gate import POST, Gate, GateState, Topic
from forge_tui.pipeline.gate_kinds import GateEffect
from forge_tui.pipeline.mail import Mail
from forge_tui.pipeline.pack import Pack, StageKind
from forge_tui.pipeline.task import Task
from forge_tui.store.audit import OPERATOR
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.text import clean


def find(workspace: Workspace, identity: str | int) -> Gate:
    gate = workspace.store.gates.lookup(identity)
    if gate is None:
        raise ForgeError(f'There is no gate "{identity}". `forge-tui gate list` shows the pending ones.')
    return gate


def approve(
    workspace: Workspace,
    identity: str | int,
    answers: Mapping[str, str] | None = None,
    comment: str = "",
    *,
    via: str = "",
) -> Gate:
    """Approve the commit that the gate names. The comment, or the `answer` field, answers a question.

    `via` names where the answer came from, for the audit log, if not from this machine.
    """
    store, comment = workspace.store, clean(comment).strip()
    gate = _pending(workspace, identity)
    given = _answers(gate, answers or {})
    if gate.holds_secret and given["decision"] != "fail":
        raise ForgeError(
            f"Gate {gate.id} cannot be approved: a secret is in the task's commits. Reject it to have the "
            "secret taken out of the history, or end the task with --set decision=fail."
        )
    if gate.traits.escalates and comment and "reason" not in (answers or {}):
        given["reason"] = comment
    _validate_form(workspace, gate, given)
    larger = _larger_pack(workspace, gate, given)
    for_tasks = goal_plans.pack_to_start(workspace, gate)
    with store.transaction():
        gate = _close(workspace, _pending(workspace, identity), GateState.APPROVED, given, comment, via)
        match gate.traits.effect:
            case GateEffect.ANSWERS_ROLE:
                _answer(workspace, gate, given["answer"] or comment or "Yes. Go ahead as you think best.")
            case GateEffect.LIFTS_BUDGET:
                _wake_after_budget(workspace, gate)
            case GateEffect.MOVES_TASK if gate.topic is Topic.RACE:
                races.answer(workspace, gate)
            case GateEffect.MOVES_TASK if gate.task and larger:
                _move_to_pack(workspace, store.tasks.get(gate.task), larger)
            case GateEffect.MOVES_TASK if gate.task:
                _let_through(workspace, store.tasks.get(gate.task), gate)
                if for_tasks:
                    goal_plans.start_tasks(workspace, store.tasks.get(gate.task), for_tasks, comment)
    return gate


def reject(
    workspace: Workspace,
    identity: str | int,
    comment: str,
    comments: Sequence[Comment] = (),
    *,
    via: str = "",
) -> Gate:
    """Request changes: the comment reaches the role. Refusing a budget pauses the work instead.

    `comments` are on files and lines, of the gate's commit unless they name another.
    """
    store, gate = workspace.store, _pending(workspace, identity)
    comments = tuple(_on_commit(workspace, gate, each) for each in comments)
    comment = clean(request_for_changes(comment, comments, gate.commit)).strip()
    if not comment:
        raise ConfigError("Say what should change: the comment is all that the role will hear.")
    with store.transaction():
        gate = replace(_pending(workspace, gate.id), comments=comments)
        gate = _close(workspace, gate, GateState.REJECTED, {}, comment, via)
        task = store.tasks.get(gate.task) if gate.task else None
        match gate.traits.effect:
            case GateEffect.ANSWERS_ROLE:
                _answer(workspace, gate, comment)
            case GateEffect.LIFTS_BUDGET if task:
                tasks.pause(workspace, task.name)
            case GateEffect.MOVES_TASK if gate.topic is Topic.RACE:
                races.answer(workspace, gate)
            case GateEffect.MOVES_TASK if task:
                memory.mark_rejected(store, task)
                task = replace(task, told=())  # New work may raise new flags, which the role hears of first.
                transitions.apply(workspace, rules.on_rejected(task, store.pack(task), gate, comment))
            case _:
                swarm.pause(workspace)
    return gate


def require_files(workspace: Workspace, identity: str | int, comments: Sequence[Comment]) -> None:
    """Refuse a comment on a whole file whose path was mistyped. A saved draft is sent whatever it names."""
    store, gate = workspace.store, _pending(workspace, identity)
    if gate.commit and gate.task and gate.kind != POST:
        earlier = (store.tasks.get(gate.task).base, *(it.commit for it in store.gates.before(gate)))
        for path in (it.path for it in comments if not it.first):
            require_file(workspace, path, gate.commit, [it for it in earlier if it])


def _on_commit(workspace: Workspace, gate: Gate, comment: Comment) -> Comment:
    commit = comment.commit or gate.commit or ""
    if not gate.traits.takes_comments or (comment.first and not commit):
        raise ConfigError(f"Gate {gate.id} shows no commit to comment on. Put it all into the message.")
    return quoted(workspace, replace(comment, commit=commit))


def _pending(workspace: Workspace, identity: str | int) -> Gate:
    gate = find(workspace, identity)
    if gate.state is not GateState.PENDING:
        raise ForgeError(
            f"Gate {gate.id} is no longer pending: it is {gate.state}. See `forge-tui gate list`."
        )
    return gate


def _answers(gate: Gate, given: Mapping[str, str]) -> dict[str, str]:
    answers = {field.name: field.default for field in gate.fields}
    for key, value in given.items():
        if key not in answers:
            raise ConfigError(f'Gate {gate.id} has no field "{key}". {suggest(key, answers)}')
        answers[key] = clean(value).strip()
    for field in gate.fields:
        answers[field.name] = field.understood(answers[field.name])
        if problem := field.problem(answers[field.name]):
            raise ConfigError(problem)
    return answers


def _validate_form(workspace: Workspace, gate: Gate, answers: Mapping[str, str]) -> None:
    """Validates a form's answers. That may ask the remote, so call it outside any transaction."""
    if gate.traits.form and gate.fields and gate.task:
        forms.validate_answers(workspace, workspace.store.tasks.get(gate.task), gate, answers)


def _larger_pack(workspace: Workspace, gate: Gate, answers: Mapping[str, str]) -> Pack | None:
    if gate.topic is not Topic.SIZE or answers["decision"] in ("override", "fail"):
        return None
    return tasks.usable_pack(load_settings(workspace.root), answers["decision"])


def _move_to_pack(workspace: Workspace, task: Task, pack: Pack) -> None:
    workspace.store.audit.record(AuditKind.TASK_MOVED, OPERATOR, f"to {pack.name}", task, pack=pack.name)
    pack = races.pack_to_move_to(workspace, task, pack).for_task(task.slug)
    transitions.apply(workspace, rework.move_to_pack(task, workspace.store.snapshot(pack), pack))


def _let_through(workspace: Workspace, task: Task, gate: Gate) -> None:
    """Moves a task past a gate that has just been approved, and records any overrides."""
    store, given = workspace.store, gate.answers
    overrides = gate.overrides if given.get("decision") == "override" else ()
    for it in overrides:
        store.audit.record(
            AuditKind.OVERRIDE, OPERATOR, f"{it.check}: {given['reason']}", task, check=it.check
        )
    if store.pack(task).stages[task.stage].kind is StageKind.GATE:
        task = briefs.with_scenarios(workspace, task)
    transitions.apply(workspace, rules.on_approved(task, store.pack(task), gate, given, gate.comment))
    if old := [replace(it, reason=given["reason"]) for it in overrides if it.preexisting]:
        old_failures.accept(workspace, old)


def _close(
    workspace: Workspace, gate: Gate, state: GateState, answers: Mapping[str, str], comment: str, via: str
) -> Gate:
    store = workspace.store
    task = store.tasks.get(gate.task) if gate.task else None
    what = f"{gate.kind}, from the {via}" if via else gate.kind
    text = f"{what}: {comment}" if comment else what
    store.audit.record(
        AuditKind.GATE_APPROVED if state is GateState.APPROVED else AuditKind.GATE_REJECTED,
        OPERATOR,
        text,
        task,
        commit=gate.commit,
        gate=str(gate.id),
        gate_kind=gate.kind,
        answers=answers,
        **({"via": via} if via else {}),
    )
    return store.gates.put(replace(gate, state=state, answers=answers, comment=comment, closed=time.time()))


def _answer(workspace: Workspace, gate: Gate, answer: str) -> None:
    store, role = workspace.store, gate.role or ""
    text = f"You asked: {gate.text}\nANSWER from the operator:\n{answer}"
    if held := store.assignment(role):
        assignments.attach(store, held, text)
    else:
        assignments.send(workspace, Mail(role, "(Operator)", text, priority=0, personal=True))
    if gate.task and not any(other.traits.is_question for other in store.gates.pending_for_task(gate.task)):
        transitions.save(store, replace(store.tasks.get(gate.task), reason=""))


def _wake_after_budget(workspace: Workspace, gate: Gate) -> None:
    for held in assignments.held_under(workspace.store, gate.task):
        assignments.nudge(workspace.store, held)


def rerun_checks(workspace: Workspace, identity: int, name: str) -> None:
    """Run the checks of the task with this name again, if the gate is still pending."""
    while_pending(workspace, find(workspace, identity), lambda: verdicts.rerun(workspace, name))


def cancel_task(workspace: Workspace, identity: int, name: str) -> None:
    """Cancel the task with this name, if the gate is still pending."""
    while_pending(workspace, find(workspace, identity), lambda: tasks.cancel(workspace, name))


def while_pending(workspace: Workspace, gate: Gate, command: Callable[[], object]) -> None:
    """Runs `command` only if the gate is still pending, and in the same transaction as that test."""
    with workspace.store.transaction():
        if find(workspace, gate.id).state is not GateState.PENDING:
            raise ForgeError(f"Gate {gate.id} is no longer pending, so nothing was done.")
        command()
