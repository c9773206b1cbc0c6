"""A gate: a decision that only the operator makes, about one commit."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from forge_tui.errors import suggest
from forge_tui.pipeline.comments import Comment
from forge_tui.pipeline.concern import Concern
from forge_tui.pipeline.flag import Flag
from forge_tui.pipeline.gate_kinds import GateEffect, GateKind
from forge_tui.pipeline.task import Override, Task

QUESTION = "question"
ESCALATION = "escalation"
BUDGET = "budget"
PROPOSAL = "proposal"
LANDING = "landing"
BRANCH, PR, CLEANUP, POST = "branch", "pr", "cleanup", "post"

_KINDS = {
    QUESTION: GateKind(GateEffect.ANSWERS_ROLE, "Question", "Send", reserved=True, own_text=True),
    ESCALATION: GateKind(title="Report", reserved=True, own_text=True, escalates=True),
    BUDGET: GateKind(GateEffect.LIFTS_BUDGET, reserved=True, own_text=True, outlives_turn=True),
    PROPOSAL: GateKind(own_text=True),
    LANDING: GateKind(can_rerun=True),
    BRANCH: GateKind(form=True),
    PR: GateKind(form=True, carried_out_next=True),
    CLEANUP: GateKind(form=True, optional=True),
    POST: GateKind(title="Review", button="Post", form=True),
}

YES, NO = "yes", "no"
_SPELLINGS = dict.fromkeys(("yes", "y", "true", "on", "1"), YES) | dict.fromkeys(
    ("no", "n", "false", "off", "0"), NO
)


def kind_named(name: str) -> GateKind:
    """How gates of this name behave. Any name that is not listed above is a pack's own gate."""
    return _KINDS.get(name, GateKind())


class Topic(StrEnum):
    """What the daemon asks about, when it is not a failed check or a returned task."""

    ROUNDS = "rounds"
    SIZE = "size"
    RACE = "race"


class GateState(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"
    VOID = "void"


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    default: str = ""
    choices: tuple[str, ...] = ()
    multiline: bool = False
    numeric: bool = False

    def understood(self, answer: str) -> str:
        return _SPELLINGS.get(answer.lower(), answer) if self.choices == (YES, NO) else answer

    def problem(self, answer: str) -> str | None:
        if self.choices and answer not in self.choices:
            return f'"{answer}" is not an answer to "{self.name}". {suggest(answer, self.choices)}'
        if self.numeric and not re.fullmatch(r"[0-9]{1,15}(\.[0-9]+)?", answer):
            return f'"{self.name}" must be a number, not "{answer}".'
        return None


def yes_or_no(name: str, label: str, default: bool) -> Field:
    return Field(name, label, YES if default else NO, (YES, NO))


@dataclass(frozen=True)
class Gate:
    kind: str
    text: str
    id: int = 0
    task: int | None = None
    stage: int | None = None
    commit: str | None = None
    role: str | None = None
    fields: tuple[Field, ...] = ()
    flags: tuple[str, ...] = ()
    """Things to look at before approving, such as deleted tests."""
    overrides: tuple[Override, ...] = ()
    """The checks that approving lets through."""
    back_to: int | None = None
    """The stage that a rejection sends the task to."""
    topic: Topic | None = None
    facts: Mapping[str, str] = field(default_factory=dict)
    """What the daemon showed or found for this gate. Approving adds them to the task's."""
    state: GateState = GateState.PENDING
    answers: Mapping[str, str] = field(default_factory=dict)
    comment: str = ""
    opened: float = 0.0
    closed: float | None = None
    for_role: str = ""
    """What a rejection tells the role in place of `text`, which is worded for the operator."""
    concerns: tuple[Concern, ...] = ()
    """The reasons to ask before landing that it shows. Approving clears them for its commit."""
    holds_secret: bool = False
    """Its commit has a secret in its history, so it cannot be let through."""
    comments: tuple[Comment, ...] = ()
    """The comments on files and lines that went with its rejection. `comment` holds them too, as text."""

    @property
    def findings(self) -> tuple[Flag, ...]:
        return tuple(flag for concern in self.concerns for flag in concern.flags)

    @property
    def other_flags(self) -> tuple[str, ...]:
        """The flags that are not the sentence of one of its findings."""
        findings = {finding.text for finding in self.findings}
        return tuple(flag for flag in self.flags if flag not in findings)

    @property
    def only_findings(self) -> bool:
        """Whether it is open for its findings alone, so that the operator need not read the diff."""
        return self.kind == LANDING and bool(self.concerns) and all(it.flags for it in self.concerns)

    @property
    def traits(self) -> GateKind:
        return kind_named(self.kind)

    def stops_spending_on(self, task: Task | None) -> bool:
        """Whether it is the budget gate of the day, of this task, or of its race or goal."""
        return self.traits.is_budget and self.task in ((None, task.id, task.parent) if task else (None,))

    @property
    def overridable(self) -> bool:
        """Whether it escalates a failed check or a returned task, which the operator may let through."""
        return self.traits.escalates and any(field.name == "reason" for field in self.fields)

    @property
    def has_own_text(self) -> bool:
        """Whether its text says more than that it awaits approval."""
        return self.traits.own_text or bool(self.fields or self.concerns)
