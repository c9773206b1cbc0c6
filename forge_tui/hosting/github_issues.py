"""Reads the history of an issue on GitHub."""

from forge_tui.hosting import rows
from forge_tui.hosting.api import Json
from forge_tui.hosting.errors import HostError
from forge_tui.hosting.issue_tracker import BodyEdit, Change, IssueEvent
from forge_tui.hosting.rest_issues import RestIssues

_CHANGES = {"labeled": Change.LABELLED, "unlabeled": Change.UNLABELLED, "renamed": Change.RENAMED}
_EDITS = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) {
    lastEditedAt editor { __typename login }
    userContentEdits(first: 100) { nodes { editedAt editor { __typename login } } }
  } }
}
"""


class GitHubIssues(RestIssues):
    def _events(self, number: int) -> list[IssueEvent]:
        return [
            IssueEvent(
                int(row["id"]),
                _CHANGES[row["event"]],
                rows.author(row, "actor"),
                rows.moment(row["created_at"]),
                (row.get("label") or {}).get("name", ""),
            )
            for row in self._api.pages(f"{self._root}/issues/{number}/events")
            if row["event"] in _CHANGES
        ]

    def _body_edits(self, number: int) -> tuple[BodyEdit, ...] | None:
        """Only GraphQL shows them."""
        owner, _, name = self._repository.partition("/")
        asked = {"query": _EDITS, "variables": {"owner": owner, "name": name, "number": number}}
        try:
            issue = self._api.post("graphql", asked)["data"]["repository"]["issue"]
        except HostError as error:
            if error.retryable:
                raise
            return None
        last = [_edit(issue, "lastEditedAt")] if issue["lastEditedAt"] else []
        return (*last, *(_edit(node, "editedAt") for node in issue["userContentEdits"]["nodes"]))


def _edit(node: Json, when: str) -> BodyEdit:
    # GraphQL leaves off the ending that tells an app from a person of the same name.
    ending = "[bot]" if (node["editor"] or {}).get("__typename") == "Bot" else ""
    return BodyEdit(rows.author(node, "editor") + ending, rows.moment(node[when]))
