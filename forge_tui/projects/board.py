"""Reads a project's board, and keeps the last one of a far project for when its link is cut."""

import contextlib
from dataclasses import dataclass, field, replace
from pathlib import Path

from forge_tui.config.forge import Project
from forge_tui.engine.costs import Figures, spending
from forge_tui.engine.workspace import is_alive
from forge_tui.files import write_atomically
from forge_tui.pipeline.alert import Alert
from forge_tui.pipeline.gate import Gate
from forge_tui.pipeline.seat import RoleState
from forge_tui.pipeline.task import Task, TaskState
from forge_tui.projects import agent_cap, wire
from forge_tui.projects.far import kept_for
from forge_tui.store.store import Store
from forge_tui.text import one_line

_RECENT = 10


@dataclass(frozen=True)
class TaskCard:
    task: Task
    state: TaskState
    stage: str
    why: str


@dataclass(frozen=True)
class ProjectBoard:
    cards: tuple[TaskCard, ...] = ()
    """The live tasks, then the last few that ended."""
    done: int = 0
    total: int = 0
    """Every task but the cancelled ones."""
    alive: int = 0
    """How many roles have a process."""
    working: tuple[str, ...] = ()
    gates: tuple[Gate, ...] = ()
    alerts: tuple[Alert, ...] = ()
    cost: Figures = field(default_factory=Figures)

    def task_name(self, gate: Gate) -> str | None:
        return next((card.task.name for card in self.cards if card.task.id == gate.task), None)

    @property
    def cost_label(self) -> str:
        """The cost in words; empty where no agent has done anything yet."""
        return self.cost.label if self.cost.tokens is not None or self.cost.seconds else ""


def read_board(store: Store) -> ProjectBoard:
    with store.reading():
        ended = store.tasks.last_ended(_RECENT)
        seats = store.seats.all()
        return ProjectBoard(
            cards=tuple(_card(store, task) for task in (*store.live_tasks(), *ended)),
            done=store.tasks.count_done(),
            total=store.tasks.count_not_cancelled(),
            alive=sum(map(is_alive, seats)),
            working=tuple(seat.name for seat in seats if seat.state is RoleState.WORKING),
            gates=tuple(store.pending_gates()),
            alerts=tuple(store.open_alerts()),
            cost=spending(store, recent=0).total,
        )


def _card(store: Store, task: Task) -> TaskCard:
    capped = agent_cap.why_waiting(store, task)
    stage = store.pack(task).stages[task.stage].name if task.live else ""
    return TaskCard(task, TaskState.WAITING if capped else task.state, stage, task.reason or capped)


def shortened(board: ProjectBoard) -> ProjectBoard:
    """Return the board with only the start of each task's text."""
    cards = (replace(it, task=replace(it.task, text=one_line(it.task.text, 300))) for it in board.cards)
    return replace(board, cards=tuple(cards))


def keep_board(project: Project, board: ProjectBoard) -> None:
    with contextlib.suppress(OSError):
        _file(project).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(_file(project), wire.dump(board), 0o600)


def kept_board(project: Project) -> tuple[ProjectBoard, float] | None:
    """Return the board that was last kept, and when that was."""
    try:
        return wire.load(ProjectBoard, _file(project).read_bytes()), _file(project).stat().st_mtime
    except (OSError, wire.Unreadable):
        return None


def _file(project: Project) -> Path:
    return kept_for(project) / "board-1.json"
