"""The parts of the host client that are particular to GitHub."""

import contextlib
from collections.abc import Callable
from urllib.parse import quote

from forge_tui.hosting import rows
from forge_tui.hosting.api import Json
from forge_tui.hosting.errors import HostError, redact
from forge_tui.hosting.github_issues import GitHubIssues
from forge_tui.hosting.host import Feedback, FeedbackKind, HostChecks
from forge_tui.hosting.rest_host import RestHost
from forge_tui.hosting.reviews import GitHubReviews, Reviews
from forge_tui.text import one_line

_FAILED = ("failure", "timed_out", "startup_failure")
_NO_VERDICT = {
    "cancelled": "was cancelled: run it again",
    "action_required": "needs an action of yours on the host (action required)",
    "stale": "went stale: run it again",
}
_MOST_THREAD_PAGES = 20
_THREADS = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
    }
  } }
}
"""


class GitHub(RestHost):
    @property
    def issues(self) -> GitHubIssues:
        return GitHubIssues(self.api, self.repository)

    def reviews(self, number: int) -> Reviews:
        return GitHubReviews(self.api, self.repository, number)

    def _pulls(self, branch: str, state: str) -> list[Json]:
        owner = self.repository.partition("/")[0]
        return self.api.pages(f"{self._root}/pulls", state=state, head=f"{owner}:{branch}")

    def _branch(self, pull: Json) -> str:
        return str(pull["head"]["ref"])

    def _head(self, pull: Json) -> str:
        return str(pull["head"]["sha"])

    def _draft_fields(self, title: str) -> dict[str, object]:
        return {"draft": True}

    def _line_comments(self, number: int, reviews: list[Json]) -> list[Feedback]:
        standing = {None, *(review["id"] for review in reviews)}
        comments = self.api.pages(f"{self._root}/pulls/{number}/comments")
        resolved = self._resolved_threads(number) if comments else set()
        return [
            rows.line_comment(row, row.get("line") or row.get("original_line"))
            for row in comments
            if row.get("pull_request_review_id") in standing
            and (row.get("in_reply_to_id") or row["id"]) not in resolved
        ]

    def _resolved_threads(self, number: int) -> set[int]:
        """The id of each resolved thread's first comment. Only GraphQL tells; if it fails, none is."""
        owner, _, name = self.repository.partition("/")
        asked, resolved = {"owner": owner, "name": name, "number": number, "after": None}, set[int]()
        with contextlib.suppress(HostError), rows.understood():
            for _page in range(_MOST_THREAD_PAGES):
                answer = self.api.post("graphql", {"query": _THREADS, "variables": asked})
                threads = answer["data"]["repository"]["pullRequest"]["reviewThreads"]
                for thread in (thread for thread in threads["nodes"] if thread["isResolved"]):
                    resolved.update(int(first["fullDatabaseId"]) for first in thread["comments"]["nodes"])
                if not threads["pageInfo"]["hasNextPage"]:
                    break
                asked["after"] = threads["pageInfo"]["endCursor"]
        return resolved

    def _check_readers(self) -> dict[str, Callable[[str], HostChecks]]:
        return super()._check_readers() | {"check runs": self._check_runs}

    def _check_runs(self, commit: str) -> HostChecks:
        path = f"{self._root}/commits/{quote(commit, safe='')}/check-runs"
        runs = self.api.pages(path, under="check_runs", filter="latest")
        return HostChecks(
            tuple(self._failed_run(run) for run in runs if run["conclusion"] in _FAILED),
            tuple(
                f'The check "{one_line(run["name"], 80)}" {ending}.'
                for run in runs
                if (ending := _NO_VERDICT.get(run["conclusion"]))
            ),
        )

    def _failed_run(self, run: Json) -> Feedback:
        output = run.get("output") or {}
        parts = [output.get("title") or run["conclusion"], output.get("summary")]
        if output.get("annotations_count"):
            # The first hundred are more than a coder is shown.
            notes = self.api.get(f"{self._root}/check-runs/{int(run['id'])}/annotations?per_page=100")
            parts += [f"{note['path']}:{note['start_line']}: {note['message']}" for note in notes]
        text = redact("\n".join(filter(None, [*parts, output.get("text")])))
        return Feedback(f"check:{run['id']}", FeedbackKind.CI, one_line(run["name"]), text, rows.link(run))
