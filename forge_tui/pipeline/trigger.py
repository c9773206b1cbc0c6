"""What is stored about triggers: how far each has got, and the runs that issues have asked for."""

from dataclasses import dataclass
from enum import StrEnum, auto


@dataclass(frozen=True)
class TriggerState:
    name: str
    source: str
    """The schedule or label that `since` is about. It is empty while the config lacks the trigger."""
    since: float
    """Only a later time or labelling starts a task. A schedule's moves on with each run."""
    starts: tuple[float, ...] = ()
    """When its latest tasks were added, oldest first."""
    last_task: int | None = None
    capped_on: str = ""
    """The last day on which the operator was told that its daily cap holds something back."""


class Standing(StrEnum):
    """What has become of one labelling of an issue."""

    WAITING = auto()
    STARTED = auto()
    WITHDRAWN = auto()
    TOO_EARLY = auto()
    LABELLER_UNLISTED = auto()
    AUTHOR_UNLISTED = auto()
    EDITOR_UNLISTED = auto()
    EDITED = auto()
    MAYBE_EDITED = auto()
    UNDER_WAY = auto()


@dataclass(frozen=True)
class IssueRun:
    """One labelling of an issue. It is kept for as long as its comment may have to change."""

    key: str
    """Names the labelling among all that any host has."""
    trigger: str
    issue: int
    url: str
    standing: Standing
    people: tuple[str, ...] = ()
    """The logins of all who wrote or labelled it."""
    title: str = ""
    request: str = ""
    """The issue as it was labelled, quoted for a role."""
    task: int | None = None
    comment: int | None = None
    said: str = ""
    """The comment's text, as the host last accepted it."""
