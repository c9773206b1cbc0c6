"""Decides a task's next move after each event. The only way forward is `advance`, one stage at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from forge_tui.pipeline import facts, globs, rework
from forge_tui.pipeline.concern import Clearance
from forge_tui.pipeline.gate import BRANCH, ESCALATION, Field, Gate, Topic
from forge_tui.pipeline.handoff import listed
from forge_tui.pipeline.move import (
    Letter,
    Move,
    advance,
    carry_out,
    end,
    end_unchanged,
    enter,
    hold,
    keep_for_next_role,
    next_turn,
    send_back,
    with_facts,
)
from forge_tui.pipeline.output import without
from forge_tui.pipeline.pack import OnNoChange, Pack, StageKind
from forge_tui.pipeline.result import Result
from forge_tui.pipeline.task import Override, Phase, Task
from forge_tui.text import count


def start(task: Task, pack: Pack) -> Move:
    return enter(task, pack, 0, Letter("(New Task)"))


def on_taken(task: Task, base: str, commit: str) -> Task:
    """Note that the role took the task at `commit`. Rework keeps the input of the first attempt."""
    first_input = task.input if task.worker == task.stage and task.input else commit
    return replace(task, phase=Phase.WORKING, base=base, commit=commit, input=first_input, worker=task.stage)


def is_substantial(changed: Sequence[str], ignored: Sequence[str]) -> bool:
    return any(not globs.matches(path, ignored) for path in changed)


def on_committed(task: Task, commit: str, *, wrote: bool, merged: bool) -> Task:
    """Accept a role's commit. `merged` says that it holds the tip that conflicted, which becomes the base."""
    return replace(
        task,
        commit=commit,
        attempts=task.attempts + 1,
        writer=task.stage if wrote else task.writer,
        base=task.merge_in if merged and task.merge_in != facts.NOT_A_BASE.of(task) else task.base,
        input=commit if merged else task.input,
        merge_in=None,
    )


def on_handoff(task: Task, pack: Pack, changed: Sequence[str]) -> Move:
    stage = pack.stages[task.stage]
    if stage.on_no_change is OnNoChange.CLOSE and not is_substantial(changed, stage.no_change_paths):
        return end_unchanged(task, f"closed, because {stage.name} changed nothing; nothing landed")
    return Move(next_turn(task, Phase.CHECKING))


def blocking(task: Task, results: Sequence[Result]) -> list[Result]:
    """List the results that stop the task. An override covers its commit, or a failure of the base too."""

    def excuses(given: Override, result: Result) -> bool:
        if given.standing:
            return given.covers(override_of(task, result, ""))
        lasts = given.preexisting and result.preexisting
        return given.check == result.name and (given.commit == task.commit or lasts)

    return [
        result
        for result in results
        if result.blocks and not any(excuses(given, result) for given in task.overrides)
    ]


def on_checks_passed(task: Task, pack: Pack) -> Move:
    # A role's pass does not end a run of failures at a later stage that keeps sending the task back.
    streak_here = facts.FAILING_STAGE.of(task) in (None, task.stage)
    return advance(replace(task, failures=0) if streak_here else task, pack)


def on_checks_failed(
    task: Task,
    pack: Pack,
    failed: Sequence[Result],
    report: str,
    tip: str | None = None,
    for_operator: str | None = None,
) -> Move:
    """Send the task back with `report`, or ask the operator, who reads `for_operator` if it is given.

    `tip`: the failure shows only in the merge with this tip of the target, so the role gets that merge.
    """
    stage, task = pack.stages[task.stage], replace(task, merge_in=tip)
    author = task.stage if stage.is_role else last_writer(task, pack)
    inherited = all(result.preexisting for result in failed)
    if not inherited:
        task = with_facts(replace(task, failures=task.failures + 1), facts.FAILING_STAGE.entry(task.stage))
    if not inherited and task.failures < stage.max_failures and author is not None:
        return send_back(task, pack, author, "(Checks)", report)
    names = ", ".join(result.name for result in failed)
    # The earlier attempts may have failed other checks.
    streak = f"; the checks have failed {task.failures} times in a row" if task.failures > 1 else ""
    cause = "fails on the base too" if inherited else f"failed{streak}"
    role = "the role" if author is None else pack.stages[author].name
    choices = (
        "This task did not cause it. Override it to let this task through, and every other whose base fails "
        f"in the same way. Or request changes, to have {role} mend it in this task."
        if inherited
        else f"Request changes to tell {role} what to try, or end the task as failed. An override lets "
        "this commit through as it is, in spite of the failure."
    )
    overrides = tuple(override_of(task, result, "") for result in failed)
    text = f"{names} {cause}\n\n{choices}\n\n{for_operator or report}"
    return escalate(task, text, author, overrides, for_role=f"{names} {cause}\n\n{report}")


def override_of(task: Task, result: Result, reason: str) -> Override:
    failures = tuple(finding.name for finding in result.findings) if result.preexisting else ()
    return Override(result.name, task.commit, reason, result.preexisting, failures)


def on_returned(task: Task, pack: Pack, index: int, findings: str) -> Move:
    stage, task = pack.stages[task.stage], replace(task, returns=task.returns + 1)
    task = replace(task, outputs=without(task.outputs, task.stage))  # It no longer stands by its last one.
    if task.returns < stage.max_returns:
        return send_back(task, pack, index, stage.name, f"{stage.name} returned this task:\n\n{findings}")
    cause, role = f"{stage.name} returned it {count(task.returns, 'time')}", pack.stages[index].name
    choices = f"Request changes to have {role} try again, override {stage.name}, or end the task as failed."
    report = f"{cause}\n\n{choices} This is what {stage.name} wrote to {role}:\n\n{findings}"
    return escalate(task, report, index, for_role=f"{cause}\n\n{findings}")


def on_conflict(task: Task, pack: Pack, tip: str, paths: Sequence[str]) -> Move:
    """Send the task to its last writer. If that keeps handing the conflict back, ask the operator."""
    text = (
        f"This task conflicts with {task.target} in: {listed(paths)}.\n"
        "That merge is under way in your worktree. Resolve the conflicts, commit, and hand off."
    )
    author = last_writer(task, pack)
    if author is None:
        return end(task, Phase.FAILED, f"it conflicts with {task.target}, and no role can resolve that")
    unresolved = facts.UNRESOLVED.of(task) + 1 if facts.CONFLICT_TIP.of(task) == tip else 0
    known = facts.CONFLICT_TIP.entry(tip) | facts.CONTESTED.entry(True)
    task = with_facts(replace(task, merge_in=tip), known | facts.UNRESOLVED.entry(unresolved))
    if unresolved < pack.stages[author].max_failures:
        return send_back(task, pack, author, "(Landing)", text)
    cause = f"its conflict with {task.target} came back unresolved {count(unresolved, 'time')}"
    choices = "Override to have the merge tried again, request changes to say how, or end the task as failed."
    report = f"{cause}\n\n{choices}\n\nIt conflicts in: {listed(paths)}."
    return escalate(
        with_facts(task, facts.UNRESOLVED.entry(0)), report, author, for_role=f"{cause}\n\n{text}"
    )


def last_writer(task: Task, pack: Pack) -> int | None:
    wrote_earlier = task.writer is not None and task.writer < task.stage
    return task.writer if wrote_earlier else pack.author_before(task.stage)


def escalate(
    task: Task, text: str, back_to: int | None, overrides: tuple[Override, ...] = (), for_role: str = ""
) -> Move:
    """Ask the operator, who reads `text`. If they request changes, the role reads `for_role`."""
    fields = (
        Field("decision", "Let it through, or end the task as failed", "override", ("override", "fail")),
        Field("reason", "Reason, for the audit log", "accepted by the operator"),
    )
    return hold(
        task, Gate(ESCALATION, text, fields=fields, overrides=overrides, back_to=back_to, for_role=for_role)
    )


def on_approved(task: Task, pack: Pack, gate: Gate, answers: Mapping[str, str], comment: str) -> Move:
    if gate.topic:
        return rework.on_approved(task, pack, gate, answers, comment)
    if not gate.traits.escalates:
        return _passed(task, pack, gate, answers, comment)
    if answers["decision"] == "fail":
        return end(task, Phase.FAILED, f"given up by the operator: {gate.text.splitlines()[0]}")
    given = tuple(replace(override, reason=answers["reason"]) for override in gate.overrides)
    return recheck(replace(task, overrides=task.overrides + given, failures=0, returns=0), pack)


def _passed(task: Task, pack: Pack, gate: Gate, answers: Mapping[str, str], comment: str) -> Move:
    task = with_facts(task, {**gate.facts, **facts.of_answers(gate.kind, answers)})
    cleared = (Clearance(gate.commit, concern.reason) for concern in gate.concerns)
    task = replace(
        task, clearances=(*task.clearances, *cleared), concerns=() if gate.concerns else task.concerns
    )
    if pack.stages[task.stage].kind is StageKind.ACTION:
        return recheck(task, pack)
    where = f" at {gate.commit}" if gate.commit else ""
    note = f"The operator approved the {gate.kind}{where}.\n{comment}".strip()
    if not pack.is_form(task.stage):
        return advance(task, pack, note)
    if not gate.traits.carried_out_next:
        return carry_out(keep_for_next_role(task, note) if comment else task)
    # Where the `pr` gate asks for the branch's name, it answers for the `branch` gate.
    naming = {key: answers[key] for key in ("name", "allow_protected") if key in answers}
    return advance(with_facts(task, facts.of_answers(BRANCH, naming)), pack)


def recheck(task: Task, pack: Pack) -> Move:
    """Judge the same commit again."""
    phase = Phase.CHECKING if pack.stages[task.stage].is_role else Phase.ACTING
    return Move(next_turn(replace(task, merge_in=None), phase))


def on_rejected(task: Task, pack: Pack, gate: Gate, comment: str) -> Move:
    if gate.traits.optional and pack.is_form(task.stage):
        return end(task, Phase.DONE, f"{facts.OUTCOME.of(task)}; its branches were kept")
    if gate.topic is Topic.ROUNDS:
        # The feedback reaches the role below, in the gate's text, so it counts as delivered.
        task = with_facts(task, gate.facts)
    if gate.back_to is None:
        return end(task, Phase.CANCELLED, f"the operator refused the {gate.kind}: {comment}")
    text = f"The operator asks for changes to {gate.commit}:\n\n{comment}"
    if gate.traits.escalates:
        text += f"\n\nIt reached the operator because {gate.for_role or gate.text}"
    return send_back(replace(task, failures=0, returns=0), pack, gate.back_to, "(Operator)", text)


def on_retry(task: Task, pack: Pack) -> Move:
    """Bring back a task that failed or was cancelled, at the last role that had it."""
    task = replace(task, failures=0, returns=0, ended=None)
    if task.worker is None:
        return start(task, pack)
    index = min(task.worker, task.stage)
    return send_back(task, pack, index, "(Operator)", "The operator asks for another try.")
