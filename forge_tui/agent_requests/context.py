"""Holds one request from one role, with everything that is needed to answer it."""

import threading
from dataclasses import dataclass, replace
from pathlib import Path

from forge_tui.engine import claims
from forge_tui.engine.settings import Settings
from forge_tui.engine.workspace import Workspace
from forge_tui.mail.request import Request
from forge_tui.pipeline.mail import Assignment
from forge_tui.pipeline.seat import Seat
from forge_tui.pipeline.task import Task
from forge_tui.repo.git import Git
from forge_tui.store.rows import Reply
from forge_tui.store.store import Store


class Refused(Exception):
    """The request cannot be granted. Each problem is in words that let an agent repair it."""

    def __init__(self, *problems: str, code: int = 2) -> None:
        super().__init__("; ".join(problems))
        self.problems, self.code = problems, code


@dataclass(frozen=True)
class RequestContext:
    workspace: Workspace
    settings: Settings
    seat: Seat
    """The sender: the role whose outbox held the file."""
    request: Request
    cancel: threading.Event

    @property
    def store(self) -> Store:
        return self.workspace.store

    @property
    def role(self) -> str:
        """The name of the seat, under which its mail, assignments and events are stored."""
        return self.seat.name

    @property
    def git(self) -> Git:
        return Git(Path(self.seat.worktree))

    def keep(self, reply: Reply) -> Reply:
        """Store the reply, in the transaction of the change that it reports."""
        return self.store.replies.add(replace(reply, role=self.role, request=self.request.id))

    def assignment(self) -> Assignment | None:
        """Return what the role holds. Refuses a request that was made about an earlier assignment."""
        held = self.store.assignment(self.role)
        if held and self.request.assignment not in (None, str(held.id)):
            raise Refused("this request is stale: it is about an earlier item. Run forge-agent next.")
        return held

    def work(self) -> tuple[Assignment, Task]:
        """Return the role's assignment and its task. Refuses the request if the role holds no task."""
        held = self.assignment()
        if held and held.task:
            return held, self.store.tasks.get(held.task)
        raise Refused(self.why_no_work())

    def why_no_work(self) -> str:
        last = self.store.assignments.latest_of_role(self.role)
        if last and last.handed:
            return (
                f"this is a duplicate: commit {last.handed[:10]} was already handed off, "
                "and nothing has changed. Run forge-agent next, and end your turn if it has nothing for you."
            )
        if last and last.task:
            task = self.store.tasks.get(last.task)
            fate = "was taken back" if task.live else f"is {task.phase}"
            return f'the task "{task.name}" {fate}. Stop work on it, and run forge-agent next.'
        return "you hold no task. Run forge-agent next to take one."

    def whats_next(self) -> str:
        return "MAIL_WAITING" if claims.takeable(self.store, self.role, 1) else "NO_TASK"
