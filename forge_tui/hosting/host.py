"""What the daemon asks of a git host."""

from typing import Protocol

from forge_tui.hosting.issue_tracker import Issue as Issue
from forge_tui.hosting.issue_tracker import IssueTracker
from forge_tui.hosting.pulls import Feedback as Feedback
from forge_tui.hosting.pulls import FeedbackKind as FeedbackKind
from forge_tui.hosting.pulls import HostChecks as HostChecks
from forge_tui.hosting.pulls import Opened as Opened
from forge_tui.hosting.pulls import Proposal as Proposal
from forge_tui.hosting.pulls import Pull as Pull
from forge_tui.hosting.pulls import PullState as PullState
from forge_tui.hosting.reviews import Reviews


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

    def reviews(self, number: int) -> Reviews:
        """The operator's reviews of a pull request."""

    def post_review(self, number: int, commit: str, text: str) -> str:
        """Post exactly `text`, neither approving nor rejecting, unless it is there already. Gives its URL."""
