"""Lists everything that the operator can look up by name: waiting gates, goals and tasks."""

from dataclasses import dataclass
from enum import StrEnum

from forge_tui.engine.workspace import Workspace


class Kind(StrEnum):
    GATE = "gate"
    GOAL = "goal"
    TASK = "task"


@dataclass(frozen=True)
class Findable:
    kind: Kind
    id: int
    name: str
    about: str
    """A gate's kind, or a task's state."""


def findables(workspace: Workspace) -> list[Findable]:
    """Returns the gates, oldest first, then the live tasks, then those that have ended, newest first."""
    store = workspace.store
    with store.reading():
        tasks, gates = store.tasks.all(), store.pending_gates()
        goals = {task.id for task in store.tasks.goals()}
    names = {task.id: task.name for task in tasks}
    return [
        *(
            Findable(
                Kind.GATE,
                gate.id,
                names.get(gate.task or 0) or gate.role or "",
                f"{gate.kind}, waits for you",
            )
            for gate in gates
        ),
        *(
            Findable(Kind.GOAL if task.id in goals else Kind.TASK, task.id, task.name, task.state)
            for task in sorted(tasks, key=lambda task: (not task.live, -task.id))
        ),
    ]
