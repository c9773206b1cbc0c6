"""Turns the JSON that GitHub and Gitea have in common into values, and cleans its text."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from forge_tui.hosting.api import Json
from forge_tui.hosting.errors import HostError, redact
from forge_tui.hosting.issue_tracker import Issue
from forge_tui.hosting.pulls import Feedback, FeedbackKind, Pull, PullState
from forge_tui.text import clean, one_line

_VERDICTS = {
    "APPROVED": FeedbackKind.APPROVAL,
    "CHANGES_REQUESTED": FeedbackKind.CHANGES_REQUESTED,
    "REQUEST_CHANGES": FeedbackKind.CHANGES_REQUESTED,
    "COMMENTED": FeedbackKind.REVIEW,
    "COMMENT": FeedbackKind.REVIEW,
}
_GITEA_BOTS = ("gitea-actions", "forgejo-actions")


@contextlib.contextmanager
def understood() -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise HostError(
            f'The host\'s answer has an unknown shape ({error!r}). Check "kind" and "url" in [hosting].'
        ) from None


def moment(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def author(row: Json, key: str = "user") -> str:
    return one_line((row.get(key) or {}).get("login") or "ghost")


def is_bot(row: Json) -> bool:
    name = author(row)
    return (row.get("user") or {}).get("type") == "Bot" or name.endswith("[bot]") or name in _GITEA_BOTS


def body(row: Json) -> str:
    return clean(row.get("body") or "")


def link(row: Json, key: str = "html_url") -> str:
    return one_line(redact(row.get(key) or ""))


def pull(row: Json, branch: str, head: str) -> Pull:
    merged = row.get("merged") or row.get("merged_at")
    return Pull(
        number=int(row["number"]),
        url=link(row),
        state=PullState.MERGED if merged else PullState(row["state"]),
        title=one_line(row["title"]),
        body=body(row),
        author=author(row),
        branch=branch,
        head=head,
        target=row["base"]["ref"],
        draft=bool(row.get("draft")),
    )


def issue(row: Json) -> Issue:
    title = one_line(row["title"])
    # Gitea files an imported issue under the account that imported it.
    writer = f"{one_line(row['original_author'])} (imported)" if row.get("original_author") else author(row)
    updated = moment(row["updated_at"]) if "updated_at" in row else math.inf
    return Issue(int(row["number"]), link(row), title, body(row), writer, row["state"] == "open", updated)


def stands(review: Json) -> bool:
    """Whether a review was sent, and has not been dismissed."""
    return review["state"] in _VERDICTS and not review.get("dismissed")


def review(row: Json) -> Feedback:
    return _remark("review", _VERDICTS[row["state"]], row)


def comment(row: Json) -> Feedback:
    return _remark("comment", FeedbackKind.COMMENT, row)


def line_comment(row: Json, line: int | None) -> Feedback:
    return replace(_remark("line", FeedbackKind.LINE, row), path=one_line(row["path"]), line=line or None)


def _remark(prefix: str, kind: FeedbackKind, row: Json) -> Feedback:
    return Feedback(f"{prefix}:{row['id']}", kind, author(row), body(row), link(row), bot=is_bot(row))


def failed_statuses(rows: list[Json], commit: str) -> list[Feedback]:
    """List the statuses whose latest run failed. A second failure on one commit has the same id."""
    latest = {one_line(row["context"]): row for row in sorted(rows, key=lambda row: row["id"])}
    return [
        Feedback(
            f"status:{commit}:{name}",
            FeedbackKind.CI,
            name,
            redact(row.get("description") or ""),
            link(row, "target_url"),
        )
        for name, row in latest.items()
        if (row.get("state") or row["status"]) in ("failure", "error")
    ]
