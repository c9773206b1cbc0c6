"""The client for issues that GitHub and Gitea share. `IssueTracker` says what each method does."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from forge_tui.hosting import rows
from forge_tui.hosting.api import Api, Json
from forge_tui.hosting.errors import HostError
from forge_tui.hosting.issue_tracker import BodyEdit, Change, Issue, IssueEvent, LabelledIssue

_GONE = (404, 410)


class RestIssues(ABC):
    _only_issues: Mapping[str, str] = {}
    """The query that leaves pull requests out of a list, if the host has one."""

    def __init__(self, api: Api, repository: str) -> None:
        self._api, self._repository = api, repository
        self._root = f"repos/{repository}"

    @abstractmethod
    def _events(self, number: int) -> list[IssueEvent]: ...

    @abstractmethod
    def _body_edits(self, number: int) -> tuple[BodyEdit, ...] | None: ...

    @rows.understood()
    def with_label(self, label: str) -> list[Issue]:
        query: dict[str, Json] = {"state": "open", "labels": label, **self._only_issues}
        found = self._api.pages(f"{self._root}/issues", **query)
        # Gitea ignores a filter that names no label of the repository.
        return sorted((rows.issue(row) for row in found if _has(row, label)), key=lambda it: it.number)

    @rows.understood()
    def is_open_with(self, number: int, label: str) -> bool:
        try:
            return _has(self._api.get(f"{self._root}/issues/{number}"), label)
        except HostError as error:
            self._require_deleted(error)
            return False

    @rows.understood()
    def labelling(self, number: int, label: str) -> IssueEvent | None:
        return _labelling(self._events(number), label)

    @rows.understood()
    def examine(self, number: int, labelling: IssueEvent) -> LabelledIssue | None:
        # The text comes first, so that no change can be in it without being in the history.
        row = self._api.get(f"{self._root}/issues/{number}")
        edits, events = self._body_edits(number), self._events(number)
        if not _has(row, labelling.label) or _labelling(events, labelling.label) != labelling:
            return None
        renaming = _latest([event for event in events if event.change is Change.RENAMED])
        return LabelledIssue(rows.issue(row), labelling, renaming, edits)

    @rows.understood()
    def keep_comment(self, number: int, key: str, text: str, known: int | None) -> int | None:
        mark, path = f"<!-- forge-tui {key} -->", f"{self._root}/issues/{number}/comments"
        fields = {"body": f"{text}\n\n{mark}"}
        try:
            # An earlier try may have reached the host, although its answer was lost.
            if known := known or self._own_comment(path, mark):
                self._api.patch(f"{self._root}/issues/comments/{known}", fields)
                return known
            return int(self._api.post(path, fields)["id"])
        except HostError as error:
            self._require_deleted(error)
            return None

    def _own_comment(self, path: str, mark: str) -> int | None:
        marked = [row for row in self._api.pages(path) if rows.body(row).rstrip().endswith(mark)]
        me = marked and self._api.get("user")["login"]
        return next((int(row["id"]) for row in marked if rows.author(row) == me), None)

    def _require_deleted(self, error: HostError) -> None:
        if error.status not in _GONE:
            raise error
        # A repository that the token may not see is a 404 too.
        self._api.get(self._root)


def _has(row: Json, label: str) -> bool:
    names = (it["name"].lower() for it in row.get("labels") or ())
    return row["state"] == "open" and not row.get("pull_request") and label.lower() in names


def _labelling(events: list[IssueEvent], label: str) -> IssueEvent | None:
    last = _latest([event for event in events if event.label.lower() == label.lower()])
    return last if last and last.change is Change.LABELLED else None


def _latest(events: list[IssueEvent]) -> IssueEvent | None:
    return max(events, key=lambda event: event.id, default=None)
