"""The host client that GitHub and Gitea share, including everything that makes a retry safe."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from urllib.parse import quote

from forge_tui.hosting import rows
from forge_tui.hosting.api import Api, Json
from forge_tui.hosting.errors import HostError
from forge_tui.hosting.host import (
    Feedback,
    FeedbackKind,
    HostChecks,
    Issue,
    Opened,
    Proposal,
    Pull,
    PullState,
)
from forge_tui.hosting.reviews import PullReview, Reviews
from forge_tui.text import clean


class RestHost(ABC):
    def __init__(self, api: Api, repository: str) -> None:
        self.api = api
        self.repository = repository
        self._root = f"repos/{repository}"

    @abstractmethod
    def reviews(self, number: int) -> Reviews: ...

    @abstractmethod
    def _pulls(self, branch: str, state: str) -> list[Json]:
        """At least the open, or the lately closed, pull requests from this branch."""

    @abstractmethod
    def _branch(self, pull: Json) -> str: ...

    @abstractmethod
    def _head(self, pull: Json) -> str: ...

    @abstractmethod
    def _draft_fields(self, title: str) -> dict[str, object]: ...

    @abstractmethod
    def _line_comments(self, number: int, reviews: list[Json]) -> list[Feedback]: ...

    @rows.understood()
    def open_pull(self, proposal: Proposal) -> Opened:
        pull = self._find(proposal) or self._create(proposal)
        wanted = proposal.reviewers if pull.state is PullState.OPEN else ()
        return Opened(pull, self._ask_reviewers(pull.number, wanted) if wanted else ())

    @rows.understood()
    def update_pull(self, number: int, proposal: Proposal) -> Opened:
        fields = {"title": proposal.title, "body": proposal.body}
        pull = self._pull(self.api.patch(f"{self._root}/pulls/{number}", fields))
        return Opened(pull, self._ask_reviewers(number, proposal.reviewers) if proposal.reviewers else ())

    def _find(self, proposal: Proposal) -> Pull | None:
        # Open ones first: one that is merged between the two lists is then in the second.
        if found := self._own_pulls(proposal.branch, "open"):
            return next((pull for pull in found if pull.target == proposal.target), found[0])
        # A branch's name may have served an earlier task, so an ended one must have carried our commit.
        for pull in self._own_pulls(proposal.branch, "closed"):
            relevant = pull.state is PullState.MERGED or pull.target == proposal.target
            if relevant and self._carries(pull, proposal.commit):
                return pull
        return None

    def _own_pulls(self, branch: str, state: str) -> list[Pull]:
        return [
            self._pull(row)
            for row in self._pulls(branch, state)
            if self._branch(row) == branch
            and (row["head"]["repo"] or {}).get("id") == row["base"]["repo"]["id"]
        ]

    def _carries(self, pull: Pull, commit: str) -> bool:
        path = f"{self._root}/pulls/{pull.number}/commits"
        return pull.head == commit or any(row["sha"] == commit for row in self.api.pages(path))

    def _create(self, proposal: Proposal) -> Pull:
        fields = {
            "head": proposal.branch,
            "base": proposal.target,
            "title": proposal.title,
            "body": proposal.body,
        }
        draft = self._draft_fields(proposal.title) if proposal.draft else {}
        try:
            return self._pull(self.api.post(f"{self._root}/pulls", fields | draft))
        except HostError as error:
            # An earlier try that timed out may have reached the host only now.
            if error.status in (409, 422) and (pull := self._find(proposal)):
                return pull
            raise

    def _ask_reviewers(self, number: int, reviewers: tuple[str, ...]) -> tuple[str, ...]:
        """Ask each reviewer in a separate request, because the host drops a whole list over one bad name."""
        path, warnings = f"{self._root}/pulls/{number}", []
        answered = {rows.author(row).lower() for row in self._reviews(number) if rows.stands(row)}
        for name in reviewers:
            if name.lower() in answered:
                continue
            _, is_team, team = name.partition("/")
            try:
                wanted = {"team_reviewers": [team]} if is_team else {"reviewers": [name]}
                self.api.post(f"{path}/requested_reviewers", wanted)
            except HostError as error:
                if error.retryable:
                    raise
                warnings.append(f'"{clean(name)}" was not asked to review. {error}')
        return tuple(warnings)

    def _reviews(self, number: int) -> list[Json]:
        return self.api.pages(f"{self._root}/pulls/{number}/reviews")

    @rows.understood()
    def pull(self, number: int) -> Pull:
        return self._pull(self.api.get(f"{self._root}/pulls/{number}"))

    def _pull(self, row: Json) -> Pull:
        return rows.pull(row, self._branch(row), self._head(row))

    @rows.understood()
    def feedback(self, number: int) -> list[Feedback]:
        reviews = [row for row in self._reviews(number) if rows.stands(row)]
        items = [
            *map(rows.review, reviews),
            *self._line_comments(number, reviews),
            *map(rows.comment, self.api.pages(f"{self._root}/issues/{number}/comments")),
        ]
        return [item for item in items if item.text.strip() or item.kind is FeedbackKind.CHANGES_REQUESTED]

    def failed_checks(self, commit: str) -> list[Feedback]:
        return list(self.checks(commit).failed)

    @rows.understood()
    def checks(self, commit: str) -> HostChecks:
        """Read each kind of check by itself, because a token may be allowed one kind and not another."""
        found = []
        for kind, read in self._check_readers().items():
            try:
                found.append(read(commit))
            except HostError as error:
                if error.retryable or error.status != 403:
                    raise
                warning = f"The token may not read {kind} (403), so watch them on the host."
                found.append(HostChecks(warnings=(warning,)))
        return HostChecks(
            tuple(item for part in found for item in part.failed),
            tuple(text for part in found for text in part.warnings),
        )

    def _check_readers(self) -> dict[str, Callable[[str], HostChecks]]:
        return {"commit statuses": self._statuses}

    def _statuses(self, commit: str) -> HostChecks:
        path = f"{self._root}/commits/{quote(commit, safe='')}/statuses"
        return HostChecks(tuple(rows.failed_statuses(self.api.pages(path), commit)))

    @rows.understood()
    def protects(self, branch: str) -> bool:
        try:
            return bool(self.api.get(f"{self._root}/branches/{quote(branch)}")["protected"])
        except HostError as error:
            if error.status != 404:
                raise
        # A repository that the token may not see is a 404 too, and must not read as "not protected".
        self.api.get(self._root)
        return False

    @rows.understood()
    def issue(self, number: int) -> Issue:
        row = self.api.get(f"{self._root}/issues/{number}")
        if row.get("pull_request"):
            raise HostError(f"#{number} of {self.repository} is a pull request. Give an issue's number.")
        return rows.issue(row)

    def post_review(self, number: int, commit: str, text: str) -> str:
        return self.reviews(number).post(PullReview(commit, text))
