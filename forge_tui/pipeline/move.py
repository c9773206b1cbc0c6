"""A move: one change of a task, with what it owes. Every rule returns one."""

from dataclasses import dataclass, replace

from forge_tui.pipeline.gate import Gate
from forge_tui.pipeline.pack import FORMS, Pack, StageKind
from forge_tui.pipeline.task import Phase, Task


@dataclass(frozen=True)
class Letter:
    """Mail for the role whose turn it now is."""

    sender: str
    text: str = ""
    rework: bool = False


@dataclass(frozen=True)
class Move:
    task: Task
    letter: Letter | None = None
    gate: Gate | None = None


def turned(task: Task, phase: Phase, reason: str = "") -> Task:
    return replace(task, phase=phase, reason=reason, turn=task.turn + 1, retry_at=0.0, landing=False)


def end(task: Task, phase: Phase, reason: str) -> Move:
    return Move(replace(turned(task, phase, reason), paused=False))


def hold(task: Task, gate: Gate) -> Move:
    """Stop the task at a gate that names its commit."""
    opened = replace(gate, task=task.id, stage=task.stage, commit=task.commit, flags=gate.flags + task.flags)
    return Move(turned(task, Phase.GATED, f"{gate.kind} awaits the operator"), gate=opened)


def enter(task: Task, pack: Pack, index: int, letter: Letter) -> Move:
    """Put the task at a stage. Past the last one, it is done."""
    if index == len(pack.stages):
        return end(task, Phase.DONE, task.facts.get("outcome", f"finished on {task.branch}"))
    stage, task = pack.stages[index], replace(task, stage=index)
    if stage.is_role:
        return Move(turned(task, Phase.QUEUED), letter)
    if stage.kind is StageKind.GATE and stage.name not in FORMS:
        return hold(
            task, Gate(stage.name, f"{stage.name} awaits approval", back_to=pack.author_before(index))
        )
    return Move(turned(task, Phase.ACTING))


def advance(task: Task, pack: Pack, text: str = "") -> Move:
    sender = "(New Task)" if task.worker is None else pack.stages[task.worker].name
    return enter(task, pack, task.stage + 1, Letter(sender, text))


def send_back(task: Task, pack: Pack, index: int, sender: str, text: str) -> Move:
    return enter(task, pack, index, Letter(sender, text, rework=True))
