"""Posts a review of a pull request, with its verdict and its comments on lines, and only once."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

from forge_tui.hosting import rows
from forge_tui.hosting.api import Api, Json
from forge_tui.hosting.errors import HostError
from forge_tui.pipeline.comments import Comment
from forge_tui.text import clean


class ReviewVerdict(StrEnum):
    COMMENT = "comment"
    APPROVE = "approve"
    REQUEST_CHANGES = "request-changes"


@dataclass(frozen=True)
class PullReview:
    commit: str
    body: str
    verdict: ReviewVerdict = ReviewVerdict.COMMENT
    comments: tuple[Comment, ...] = ()
    """On lines of `commit` that the pull request's diff shows."""


_STATES = {
    ReviewVerdict.COMMENT: ("COMMENTED", "COMMENT"),
    ReviewVerdict.APPROVE: ("APPROVED",),
    ReviewVerdict.REQUEST_CHANGES: ("CHANGES_REQUESTED", "REQUEST_CHANGES"),
}


class Reviews(ABC):
    """The operator's reviews of one pull request. Every method raises HostError."""

    _EVENTS: ClassVar[Mapping[ReviewVerdict, str]] = {
        ReviewVerdict.COMMENT: "COMMENT",
        ReviewVerdict.APPROVE: "APPROVE",
        ReviewVerdict.REQUEST_CHANGES: "REQUEST_CHANGES",
    }

    def __init__(self, api: Api, repository: str, number: int) -> None:
        self._api, self._number, self._path = api, number, f"repos/{repository}/pulls/{number}"

    @abstractmethod
    def _fields(self, comment: Comment) -> dict[str, Json]:
        """A comment as the host takes it."""

    @abstractmethod
    def _comments_of(self, review: Json) -> list[Json]: ...

    @rows.understood()
    def is_own_pull(self) -> bool:
        """Whether the operator opened the pull request, and so may give it no verdict."""
        return rows.author(self._api.get(self._path)) == self._login()

    @rows.understood()
    def post(self, review: PullReview, fallback: PullReview | None = None) -> str:
        """Post the review unless it is there already, and give its URL.

        If the host refuses it as invalid, `fallback` is posted in its place.
        """
        texts = (review.body, *(comment.text for comment in review.comments))
        if not all(text.strip() and clean(text) == text for text in texts):
            raise HostError("The review is empty or has characters that a screen does not show. Edit it.")
        me = self._login()
        mine = [row for row in self._api.pages(f"{self._path}/reviews") if rows.author(row) == me]
        for row in filter(rows.stands, mine):
            if self._is(row, review) or (fallback and self._is(row, fallback)):
                return rows.link(row)
        # Gitea would publish the unsent line comments along with the text.
        if any(row["state"] == "PENDING" for row in mine):
            raise HostError(
                f"You have an unsent review on #{self._number}. Send or discard it on the host first."
            )
        try:
            return self._send(review)
        except HostError as error:
            if error.status != 422 or fallback is None:
                raise
        return self._send(fallback)

    def _send(self, review: PullReview) -> str:
        fields: Json = {
            "event": self._EVENTS[review.verdict],
            "commit_id": review.commit,
            "body": review.body,
        }
        fields |= {"comments": list(map(self._fields, review.comments))} if review.comments else {}
        return rows.link(self._api.post(f"{self._path}/reviews", fields))

    def _login(self) -> str:
        return str(self._api.get("user")["login"])

    def _is(self, row: Json, review: PullReview) -> bool:
        def seen(text: str) -> str:
            return self._api.hide(text).strip()

        if (row["commit_id"], rows.body(row).strip()) != (review.commit, seen(review.body)):
            return False
        wanted = {(it["path"], seen(it["body"])) for it in map(self._fields, review.comments)}
        posted = self._comments_of(row) if wanted else ()
        there = {(it["path"], rows.body(it).strip()) for it in posted}
        return row["state"] in _STATES[review.verdict] and wanted <= there


class GitHubReviews(Reviews):
    def _fields(self, comment: Comment) -> dict[str, Json]:
        start = {"start_line": comment.first, "start_side": "RIGHT"} if comment.first < comment.last else {}
        return {"path": comment.path, "body": comment.text, "line": comment.last, "side": "RIGHT", **start}

    def _comments_of(self, review: Json) -> list[Json]:
        every = self._api.pages(f"{self._path}/comments")
        return [row for row in every if row.get("pull_request_review_id") == review["id"]]


class GiteaReviews(Reviews):
    _EVENTS: ClassVar = {**Reviews._EVENTS, ReviewVerdict.APPROVE: "APPROVED"}

    def _fields(self, comment: Comment) -> dict[str, Json]:
        # Gitea puts a comment on one line only.
        lines = f"Lines {comment.lines}:\n\n" if comment.first < comment.last else ""
        return {"path": comment.path, "body": lines + comment.text, "new_position": comment.last}

    def _comments_of(self, review: Json) -> list[Json]:
        return self._api.pages(f"{self._path}/reviews/{int(review['id'])}/comments")
