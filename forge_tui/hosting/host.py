"""What the daemon asks of a git host, and the values that come back."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from forge_tui.hosting.issue_tracker import Issue as Issue
from forge_tui.hosting.issue_tracker import IssueTracker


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


class Host(Protocol):
    """One repository on one host. Every method raises HostError."""

    def open_pull(self, proposal: Proposal) -> Opened:
        """The branch's open pull request, else an ended one that carried the commit, else a new one."""

    def update_pull(self, number: int, proposal: Proposal) -> Opened:
        """Give it the proposal's title and body, and ask the reviewers who have not answered."""

    def pull(self, number: int) -> Pull: ...

    def feedback(self, number: int) -> list[Feedback]:
        """All that was said on a pull request, less unsent and dismissed reviews and resolved threads."""

    def checks(self, commit: str) -> HostChecks: ...

    def failed_checks(self, commit: str) -> list[Feedback]:
        """The checks whose latest run on this commit failed."""

    def protects(self, branch: str) -> bool: ...

    @property
    def issues(self) -> IssueTracker: ...

    def issue(self, number: int) -> Issue: ...

    def post_review(self, number: int, commit: str, text: str) -> str:
        """Post exactly `text`, neither approving nor rejecting, unless it is there already. Gives its URL."""
