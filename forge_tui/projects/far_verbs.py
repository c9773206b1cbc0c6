"""Lists what one machine may ask of another, and gives the form of a request and of its reply."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from forge_tui.pipeline.gate import Gate
from forge_tui.version import VERSION

PROTOCOL = 1
"""Raise it only for a change that an older release would misread. A new verb or field needs none."""
SERVE = ("project", "serve")
MARK = "\nforge-tui-reply "
"""Comes before the reply, which sets it apart from whatever a shell's start-up files print."""


@dataclass(frozen=True)
class Verb:
    name: str
    """Other releases know it by this name, so it stays when its function moves."""
    module: str
    function: str
    changes: bool = False
    """It must not be carried out twice."""


VERBS = (
    Verb("project.root", "projects.status", "root_of"),
    Verb("project.status", "projects.status", "brief_status"),
    Verb("project.open", "commands.projects", "start_daemon", changes=True),
    Verb("project.close", "commands.projects", "stop_daemon", changes=True),
    Verb("project.packs", "commands.projects", "pack_names"),
    Verb("task.add", "commands.tasks", "add", changes=True),
    Verb("gate.find", "commands.gates", "find"),
    Verb("gate.review", "commands.review", "review"),
    Verb("gate.comments", "commands.comments", "carried_over"),
    Verb("commit.diff", "commands.review", "commit_diff"),
    Verb("check.log", "commands.check_logs", "check_log"),
    Verb("gate.rerun", "commands.gates", "rerun_checks", changes=True),
    Verb("gate.cancel", "commands.gates", "cancel_task", changes=True),
    Verb("gate.approve", "commands.gates", "approve", changes=True),
    Verb("gate.reject", "commands.gates", "reject", changes=True),
    Verb("plan.edit", "commands.goal_plans", "edit", changes=True),
    Verb("plan.drop", "commands.goal_plans", "drop", changes=True),
)


@dataclass(frozen=True)
class Shown:
    """The gate that the operator has read. A number alone could name another in a restored database."""

    gate: int
    commit: str | None
    opened: float

    @classmethod
    def of(cls, gate: Gate) -> "Shown":
        return cls(gate.id, gate.commit, gate.opened)


@dataclass(frozen=True)
class Request:
    verb: str
    name: str
    """What the asking machine calls the project."""
    path: str
    args: tuple[Any, ...] = ()
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    token: str = ""
    """The same whenever one change is sent again."""
    shown: Shown | None = None
    protocol: int = PROTOCOL


class Outcome(StrEnum):
    DONE = "done"
    REFUSED = "refused"
    BAD_INPUT = "bad-input"
    NOT_UNDERSTOOD = "not-understood"


@dataclass(frozen=True)
class Greeting:
    """The part of a reply that every protocol keeps."""

    protocol: int
    version: str


@dataclass(frozen=True)
class Reply:
    outcome: Outcome
    value: Any = None
    problem: str = ""
    protocol: int = PROTOCOL
    version: str = VERSION
