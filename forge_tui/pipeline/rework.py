"""Rules that send a task round again: after feedback, a conflict, or a diff too large for its pack."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from forge_tui.pipeline import facts, globs
from forge_tui.pipeline.gate import ESCALATION, Field, Gate, Topic
from forge_tui.pipeline.handoff import listed
from forge_tui.pipeline.move import Letter, Move, end, enter, hold, next_turn, send_back, with_facts
from forge_tui.pipeline.pack import Pack
from forge_tui.pipeline.task import Phase, Task
from forge_tui.text import count, without_hashes

MOST_ROUNDS = 2


def reworking_stage(task: Task, pack: Pack) -> int:
    """The stage that reworks the code. Every check, review and gate after it is passed again."""
    return pack.coder_before(task.stage)


def _to_coder(task: Task, pack: Pack, text: str) -> Move:
    task = replace(task, failures=0, returns=0)
    return send_back(task, pack, reworking_stage(task, pack), "(Pull request)", text)


def on_feedback(
    task: Task,
    pack: Pack,
    text: str,
    ids: Sequence[str],
    *,
    from_bots: bool = False,
    theirs: str | None = None,
) -> Move:
    """Send feedback to the coder, or ask the operator after too many rounds. Bots have rounds of their own.

    `theirs` is the pull request's head if somebody else has pushed it. The coder then starts from it.
    """
    if theirs:
        task = with_facts(replace(task, merge_in=theirs), facts.NOT_A_BASE.entry(theirs))
        text = f"Somebody else has pushed {theirs} to the branch. It is merged into your worktree.\n\n{text}"
    counter = facts.BOT_ROUNDS if from_bots else facts.FEEDBACK_ROUNDS
    delivered = facts.FEEDBACK_DELIVERED.entry((*facts.FEEDBACK_DELIVERED.of(task), *ids))
    rounds = counter.of(task)
    if rounds < MOST_ROUNDS:
        return _to_coder(with_facts(task, delivered | counter.entry(rounds + 1)), pack, text)
    label = "Send it to the coder, dismiss it and wait on, or end the task as failed"
    whole = f"the pull request has more feedback{' from bots' * from_bots} after {rounds} rounds\n\n{text}"
    gate = Gate(
        ESCALATION,
        without_hashes(whole),
        for_role=whole,
        fields=(Field("decision", label, "continue", ("continue", "dismiss", "fail")),),
        back_to=reworking_stage(task, pack),
        topic=Topic.ROUNDS,
        facts=delivered | counter.entry(1),
    )
    return hold(task, gate)


def on_conflict(task: Task, pack: Pack, branch: str, tip: str, paths: Sequence[str]) -> Move:
    text = (
        f"{branch} has moved to {tip}, and this task conflicts with it in: {listed(paths)}.\n"
        "That merge is under way in your worktree. Resolve the conflicts, commit, and hand off."
    )
    again = facts.CONFLICT_TIP.of(task) == tip
    task = with_facts(replace(task, merge_in=tip), facts.CONFLICT_TIP.entry(tip))
    if not again:
        return _to_coder(task, pack, text)
    heading = f"the conflict with {branch} came back unresolved"
    label = "Send it to the coder again, or end the task as failed"
    gate = Gate(
        ESCALATION,
        f"{heading}\n\n{branch} has moved on, and conflicts with it in: {listed(paths)}. Approve "
        f"to have the coder try again, or resolve it yourself with `forge-tui task shell {task.slug}`.",
        for_role=f"{heading}\n\n{text}",
        fields=(Field("decision", label, "continue", ("continue", "fail")),),
        back_to=reworking_stage(task, pack),
        topic=Topic.ROUNDS,
    )
    return hold(task, gate)


def on_commit_replaced(task: Task, pack: Pack, commit: str, base: str | None) -> Move:
    """Treat a commit that the daemon made as the coder's own, so that it meets every check and gate."""
    index = reworking_stage(task, pack)
    task = replace(task, stage=index, worker=index, commit=commit, input=commit, base=base)
    return Move(next_turn(task, Phase.CHECKING))


def counted_files(pack: Pack, changed: Sequence[str]) -> list[str]:
    """The files that count towards the pack's limit: not the plan, which is what its stages protect."""
    plan = [pattern for stage in pack.stages for pattern in stage.protects]
    return [path for path in changed if not globs.matches(path, plan)]


def too_many(task: Task, pack: Pack, files: Sequence[str]) -> bool:
    return len(files) > max(pack.max_files, facts.FILES_ALLOWED.of(task))


def on_outgrown(task: Task, pack: Pack, files: Sequence[str]) -> Move:
    label = f"Move it to {pack.grows_into} with its work, let it through at this size, or end it as failed"
    gate = Gate(
        ESCALATION,
        f"it has outgrown {pack.name}: {count(len(files), 'file')} changed, and the limit is {pack.max_files}"
        f"\n\n{listed(files)}\n\nApprove to move it to {pack.grows_into}, or ask for a smaller change.",
        fields=(Field("decision", label, pack.grows_into, (pack.grows_into, "override", "fail")),),
        back_to=task.stage if pack.stages[task.stage].is_role else reworking_stage(task, pack),
        topic=Topic.SIZE,
        facts=facts.FILES_ALLOWED.entry(len(files)),
    )
    return hold(task, gate)


def move_to_pack(task: Task, snapshot: int, pack: Pack) -> Move:
    """Start again in a larger pack. The commits stay, and every gate is asked again."""
    task = replace(task, pack=snapshot, worker=None, input=None, writer=None, failures=0, returns=0)
    task = replace(task, outputs=())
    text = f"This task outgrew its pack and starts again in {pack.name}. The work so far is in your worktree."
    return enter(task, pack, 0, Letter("(Operator)", text))


def on_approved(task: Task, pack: Pack, gate: Gate, answers: Mapping[str, str], comment: str) -> Move:
    """Carry out the operator's decision at a gate that this module opened."""
    heading, _, text = (gate.for_role or gate.text).partition("\n\n")
    if answers["decision"] == "fail":
        return end(task, Phase.FAILED, f"given up by the operator: {heading}")
    task = with_facts(task, gate.facts)
    if answers["decision"] == "continue":
        added = f"\n\nThe operator adds: {comment}" if comment else ""
        return _to_coder(task, pack, text + added)
    return Move(next_turn(task, Phase.CHECKING if pack.stages[task.stage].is_role else Phase.ACTING))
