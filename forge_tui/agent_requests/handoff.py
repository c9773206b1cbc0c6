"""Answers `handoff` and `return`, with which a role passes its task forward or back."""

from dataclasses import replace
from pathlib import Path

from forge_tui.agent_requests.context import Refused, RequestContext
from forge_tui.agent_requests.note_done_ask import completion, send_note
from forge_tui.agent_requests.statements import criteria_text, keep_statements, owes_tests
from forge_tui.agent_requests.swarmforge_pane_work import adopt
from forge_tui.engine import assignments, outputs, transitions
from forge_tui.engine.handoff_validation import HandoffClaim, ValidHandoff, accept, validate
from forge_tui.engine.workspace import mailbox_of
from forge_tui.errors import suggest
from forge_tui.mail.request import MAIL_FILE
from forge_tui.masking import mask
from forge_tui.pipeline import draft as drafts
from forge_tui.pipeline import rules
from forge_tui.pipeline.draft import HandoffDraft
from forge_tui.pipeline.handoff import route_problems
from forge_tui.pipeline.mail import Assignment, Box, Mail, MailType
from forge_tui.pipeline.output import with_output
from forge_tui.pipeline.shared import is_shared
from forge_tui.pipeline.task import Task
from forge_tui.seats.resume_text import diff_text
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.store.rows import Reply
from forge_tui.text import count, one_line

_AUDIT = """\
AUDIT_REQUIRED
HANDOFF_NOT_QUEUED
TASK_ID: {task}
COMMIT: {commit}

Audit your work before it leaves you. For each thing that the task asks, find the code or test that
shows it, and read all of your diff. Fix and commit what falls short.

Your diff (git diff {start} HEAD):
{diff}

When nothing is left to fix, run {again}"""


def hand_off(call: RequestContext) -> Reply:
    draft = read_draft(call)
    if draft.type is MailType.NOTE:
        return send_note(call, draft)
    if adopt(call, draft):
        call = replace(call, request=replace(call.request, assignment=None))
    try:
        held, task = call.work()
    except Refused as refusal:
        raise Refused(*draft.problems, *(refusal.problems if draft.type else ())) from None
    pack = call.store.pack(task)
    found = _validate(call, task, draft.commit)
    problems = [
        *draft.problems,
        *route_problems(pack, task.stage, draft.to, _roles(call)),
        *found.problems,
        *_stage_problems(call, held, task, draft),
    ]
    if problems:
        raise Refused(*problems)
    fingerprint = f"{found.commit} {draft.priority}"
    task = keep_statements(call, task, found.commit)
    unnamed = owes_tests(call, task, found.commit)
    # A commit that came back only for its flags has been audited already.
    audited = task.stage in task.told and found.commit == task.commit
    if held.audit != fingerprint and (unnamed or (pack.stages[task.stage].self_audit and not audited)):
        if found.output:
            with call.store.transaction():  # Kept, so that the repeated call may leave --output out.
                known = call.store.tasks.get(task.id).outputs
                call.store.tasks.change(task.id, outputs=with_output(known, found.output))
        return _demand_audit(call, held, task, found.commit, fingerprint, unnamed=unnamed)
    with call.store.transaction():
        task = _accept(call, task, found)
        task = task if draft.priority is None else replace(task, priority=draft.priority)
        to = pack.next_role(task.stage) or pack.stages[-1].name
        call.store.audit.record(
            AuditKind.HANDOFF, call.role, f"to {to}, {count(len(found.changed), 'file')}", task, to=to
        )
        text = _send(call, held, task, to)
        transitions.apply(call.workspace, rules.on_handoff(task, pack, found.changed))
        reply = call.keep(Reply(f"HANDOFF QUEUED: {text}\n{call.whats_next()}"))
    outputs.remove_file(call.git, pack.stages[task.stage])
    return reply


def send_back(call: RequestContext) -> Reply:
    held, task = call.work()
    pack, to, findings = (
        call.store.pack(task),
        call.request.text("to").strip(),
        call.request.text("text").strip(),
    )
    index, found = pack.stage_of(to, task.stage), _validate(call, task, finished=False)
    problems = (
        list(found.problems) if findings else ['say what you found: forge-agent return ROLE "FINDINGS"']
    )
    if index is None:
        earlier = [stage.name for stage in pack.stages[: task.stage] if stage.is_role]
        hint = suggest(to[:40], earlier) if earlier else 'It has none, so run: forge-agent ask "QUESTION"'
        problems.append(f'"{one_line(to, 40)}" is not an earlier role of this task. {hint}')
    if problems or index is None:
        raise Refused(*problems)
    with call.store.transaction():
        task = _accept(call, task, found)
        call.store.audit.record(AuditKind.RETURNED, call.role, f"to {to}: {findings}", task, to=to)
        text = _send(call, held, task, to)
        transitions.apply(call.workspace, rules.on_returned(task, pack, index, findings))
        reply = call.keep(Reply(f"RETURNED: {text}\n{call.whats_next()}"))
    outputs.remove_file(call.git, pack.stages[task.stage])
    return reply


def _roles(call: RequestContext) -> set[str]:
    held = call.store.assignment(call.role)
    pack = call.store.pack(call.store.tasks.get(held.task)) if held and held.task else call.settings.pack
    return {*pack.roles, *(seat.name for seat in call.store.seats.all())}


def read_draft(call: RequestContext) -> HandoffDraft:
    if "draft" not in call.request.args:
        return HandoffDraft(MailType.GIT_HANDOFF)
    return drafts.parse(
        call.request.text("draft"),
        _roles(call),
        stamped=call.request.verb == MAIL_FILE,
        lenient=is_shared(call.seat),
    )


def _stage_problems(call: RequestContext, held: Assignment, task: Task, draft: HandoffDraft) -> list[str]:
    problems = []
    names = {word for each in (task, *call.store.members(task)) for word in (str(each.id), each.name)}
    if draft.task_id is not None and draft.task_id not in names:
        problems.append(f"task_id is not that of the task you hold ({task.id}). Remove the task_id line.")
    if call.store.pack(task).stages[task.stage].require_memory_search and not held.searched:
        problems.append(
            "this stage must consult the project's memory first. Run: forge-agent memory search QUERY"
        )
    return problems


def _demand_audit(
    call: RequestContext, held: Assignment, task: Task, commit: str, fingerprint: str, *, unnamed: bool
) -> Reply:
    start = task.input or commit
    # A mail file's answer becomes an alert for the operator, which is no place for a diff.
    diff = "(Run the command.)" if call.request.verb == MAIL_FILE else diff_text(call.git, start, commit)
    again = (
        "the same handoff command again." if "draft" in call.request.args else "again: forge-agent handoff"
    )
    text = _AUDIT.format(
        task=task.id, commit=commit, start=start[:10], diff=mask(diff) or "(Empty.)", again=again
    )
    if unnamed:
        text += f"\n\nThe checks will fail until every criterion has a test.\n{criteria_text(call, task)}"
    with call.store.transaction():
        call.store.assignments.change(held.id, audit=fingerprint)
        call.store.audit.record(
            AuditKind.SELF_AUDIT, call.role, "asked to audit its work", task, commit=commit
        )
        # Nobody reads a mail file's exit code but the outbox reader, which sets the file aside.
        why = f"{call.role} must audit its work first, and then send it again"
        return call.keep(Reply(text, code=int(call.request.verb == MAIL_FILE), for_operator=why))


def _validate(
    call: RequestContext, task: Task, named: str | None = None, *, finished: bool = True
) -> ValidHandoff:
    spared, output = call.work()[0].spared, next(reversed(call.request.texts("outputs")), None)
    claim = HandoffClaim(call.request.head, named, Path(call.request.text("path")), finished, spared, output)
    return validate(call.workspace, call.git, task, claim)


def _accept(call: RequestContext, seen: Task, found: ValidHandoff) -> Task:
    task = call.store.tasks.get(seen.id)
    if task.turn != seen.turn:
        raise Refused(call.why_no_work())
    return accept(call.workspace, task, found)


def _send(call: RequestContext, held: Assignment, task: Task, to: str) -> str:
    """Keep a copy under sent/ and close the item. Returns the copy's path, then what was closed."""
    copy = Mail(call.role, call.role, task.text, box=Box.SENT, type=MailType.GIT_HANDOFF, to=(to,))
    copy = replace(copy, priority=task.priority, task=task.id, task_name=task.name, commit=task.commit)
    path = mailbox_of(call.seat).path_of(assignments.send(call.workspace, copy))
    return f"{path}\n{completion(call, held, task.commit)}"
