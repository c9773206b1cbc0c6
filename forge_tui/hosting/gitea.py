"""The parts of the host client that are particular to Gitea and Forgejo."""

from forge_tui.hosting import rows
from forge_tui.hosting.api import Json
from forge_tui.hosting.gitea_issues import GiteaIssues
from forge_tui.hosting.host import Feedback
from forge_tui.hosting.rest_host import RestHost
from forge_tui.hosting.reviews import GiteaReviews, Reviews

_LATELY_CLOSED = 100
"""A closed pull request is looked for only by a retry, so it is among the last that changed."""


class Gitea(RestHost):
    @property
    def issues(self) -> GiteaIssues:
        return GiteaIssues(self.api, self.repository)

    def reviews(self, number: int) -> Reviews:
        return GiteaReviews(self.api, self.repository, number)

    def _pulls(self, branch: str, state: str) -> list[Json]:
        # The list has no filter by head, and the look-up by base and head gives only one of several.
        if state == "open":
            return self.api.pages(f"{self._root}/pulls", state=state)
        return self.api.pages(f"{self._root}/pulls", enough=_LATELY_CLOSED, state=state, sort="recentupdate")

    def _branch(self, pull: Json) -> str:
        # `ref` turns into refs/pull/N/head once the branch is deleted.
        return str(pull["head"]["label"]).rpartition(":")[2]

    def _head(self, pull: Json) -> str:
        if pull["state"] == "open":
            return str(pull["head"]["sha"])
        # `sha` follows the branch even after the merge, and would make later commits look merged.
        refs = self.api.get(f"{self._root}/git/refs/pull/{int(pull['number'])}/head")
        return str((refs[0] if isinstance(refs, list) else refs)["object"]["sha"])

    def _draft_fields(self, title: str) -> dict[str, object]:
        return {"title": title if title.upper().startswith(("WIP:", "[WIP]")) else f"WIP: {title}"}

    def _line_comments(self, number: int, reviews: list[Json]) -> list[Feedback]:
        comments = [
            row
            for review in reviews
            if review["comments_count"]
            for row in self.api.pages(f"{self._root}/pulls/{number}/reviews/{int(review['id'])}/comments")
        ]
        # Only a thread's first comment says who resolved it.
        resolved = {_thread(row) for row in comments if row.get("resolver")}
        return [
            rows.line_comment(row, row.get("position") or row.get("original_position"))
            for row in comments
            if _thread(row) not in resolved
        ]


def _thread(comment: Json) -> tuple[object, ...]:
    return tuple(map(comment.get, ("pull_request_review_id", "path", "position", "original_position")))
