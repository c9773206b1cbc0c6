"""Reads the history of an issue on Gitea and Forgejo."""

import html
import re
from collections.abc import Mapping

from forge_tui.hosting import rows
from forge_tui.hosting.api import Json
from forge_tui.hosting.issue_tracker import BodyEdit, Change, IssueEvent
from forge_tui.hosting.rest_issues import RestIssues

_EDITOR = re.compile(r' src="[^"]{0,200}/user/avatar/([\w.-]{0,100})/')
"""Only the picture's address holds the login. The name beside it can be a full name, which anybody picks."""
_TIME = re.compile(r' datetime="([^"]*)"')


class GiteaIssues(RestIssues):
    _only_issues: Mapping[str, str] = {"type": "issues"}

    def _events(self, number: int) -> list[IssueEvent]:
        # Asked for no page, Gitea gives the whole timeline. Its pages do not say whether more follow.
        timeline = self._api.get(f"{self._root}/issues/{number}/timeline") or ()
        return [
            IssueEvent(
                int(row["id"]),
                change,
                rows.author(row),
                rows.moment(row["created_at"]),
                (row.get("label") or {}).get("name", ""),
            )
            for row in timeline
            if (change := _change(row))
        ]

    def _body_edits(self, number: int) -> tuple[BodyEdit, ...] | None:
        """The API does not have them. The web site's "edited" menu does, but it takes no token."""
        menu = self._api.get_public(f"{self._repository}/issues/{number}/content-history/list")
        if not isinstance(menu, dict) or "results" not in menu:
            return None
        edits = []
        for entry in menu["results"] or ():
            editor, time = _EDITOR.search(entry["name"]), _TIME.search(entry["name"])
            if not (editor and time):
                return None
            edits.append(BodyEdit(editor[1], rows.moment(html.unescape(time[1]))))
        return tuple(edits)


def _change(row: Json) -> Change | None:
    if row["type"] == "label":
        return Change.LABELLED if row["body"] == "1" else Change.UNLABELLED
    return Change.RENAMED if row["type"] == "change_title" else None
