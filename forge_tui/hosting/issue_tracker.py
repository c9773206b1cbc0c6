"""What triggers ask of a host's issues, and the values that come back."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol


@dataclass(frozen=True)
class Issue:
    number: int
    url: str
    title: str
    body: str
    author: str
    open: bool
    updated: float = 0.0
    """When anything about it last changed."""


class Change(Enum):
    LABELLED = auto()
    UNLABELLED = auto()
    RENAMED = auto()


@dataclass(frozen=True)
class IssueEvent:
    id: int
    """A later event has a higher one."""
    change: Change
    by: str
    at: float
    label: str = ""


@dataclass(frozen=True)
class BodyEdit:
    by: str
    at: float


@dataclass(frozen=True)
class LabelledIssue:
    """An issue as it is now, and what the host knows of how its text got there."""

    issue: Issue
    labelling: IssueEvent
    renaming: IssueEvent | None
    """The latest change of its title."""
    edits: tuple[BodyEdit, ...] | None
    """None if the host does not show them."""


class IssueTracker(Protocol):
    """The issues of one repository. Every method raises HostError."""

    def with_label(self, label: str) -> list[Issue]:
        """List the open issues that have this label, oldest first."""

    def is_open_with(self, number: int, label: str) -> bool: ...

    def labelling(self, number: int, label: str) -> IssueEvent | None:
        """The latest time that the label was put on, unless it has been taken off since."""

    def examine(self, number: int, labelling: IssueEvent) -> LabelledIssue | None:
        """Read the issue's text and its history. None if this is not its latest labelling any more."""

    def keep_comment(self, number: int, key: str, text: str, known: int | None) -> int | None:
        """Write our one comment for this key, or edit it. Gives its id, or None if it has been deleted."""
