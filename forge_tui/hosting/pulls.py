"""The values that describe a pull request, and what people and checks say about it."""

from dataclasses import dataclass
from enum import StrEnum


class PullState(StrEnum):
    OPEN = "open"
    CLOSED = "closed"
    MERGED = "merged"


@dataclass(frozen=True)
class Proposal:
    """A pull request to open. `commit` is already pushed to `branch`."""

    branch: str
    commit: str
    target: str
    title: str
    body: str = ""
    draft: bool = False
    reviewers: tuple[str, ...] = ()
    """Logins, or "organisation/team"."""


@dataclass(frozen=True)
class Pull:
    number: int
    url: str
    state: PullState
    title: str
    body: str
    author: str
    branch: str
    head: str
    """Once it has ended, the last commit that it carried, wherever the branch went afterwards."""
    target: str
    draft: bool


@dataclass(frozen=True)
class Opened:
    pull: Pull
    warnings: tuple[str, ...] = ()
    """What the host refused without harm to the pull request, such as an unknown reviewer."""


class FeedbackKind(StrEnum):
    APPROVAL = "approval"
    CHANGES_REQUESTED = "changes requested"
    REVIEW = "review"
    LINE = "line comment"
    COMMENT = "comment"
    CI = "failed check"


@dataclass(frozen=True)
class Feedback:
    id: str
    """The same on every poll, also after an edit, and unique within a repository."""
    kind: FeedbackKind
    author: str
    """A login, or the name of the check."""
    text: str
    url: str = ""
    path: str | None = None
    line: int | None = None
    bot: bool = False
    """A program wrote it, under an account that the host marks as one."""


@dataclass(frozen=True)
class HostChecks:
    """How the host's checks of one commit have ended."""

    failed: tuple[Feedback, ...] = ()
    warnings: tuple[str, ...] = ()
    """What only the operator can mend: checks that gave no verdict, or that the token may not read."""
