"""Decides whether a labelled issue may start a task, and words each answer."""

from forge_tui.config.triggers import Trigger
from forge_tui.hosting.issue_tracker import LabelledIssue
from forge_tui.pipeline.trigger import Standing

_AGAIN = "take the label off and put it on again"
_ANEW = "A listed person can copy it into a new issue"
REASONS = {
    Standing.WITHDRAWN: "the issue was closed, or its label or the trigger changed, before its turn came",
    Standing.TOO_EARLY: f"it was labelled before the trigger existed. To start it, {_AGAIN}",
    Standing.LABELLER_UNLISTED: "whoever put on the label is not on the trigger's allow-list",
    Standing.AUTHOR_UNLISTED: f"the issue's author is not on the trigger's allow-list. {_ANEW}",
    Standing.EDITOR_UNLISTED: "somebody who is not on the trigger's allow-list has edited the issue. "
    + _ANEW,
    Standing.EDITED: f"the issue was edited after it was labelled. Read it, then {_AGAIN}",
    Standing.MAYBE_EDITED: "something on the issue changed after it was labelled, and the host does not "
    f"show whether that was its text. Read it, then {_AGAIN}",
    Standing.UNDER_WAY: f"a task for this issue is under way. Once that has ended, {_AGAIN}",
}
"""Why no task was started."""


def people(found: LabelledIssue) -> tuple[str, ...]:
    """The logins of all who labelled the issue or are known to have written its text."""
    renamer = [found.renaming.by] if found.renaming else []
    editors = (edit.by for edit in found.edits or ())
    return tuple(dict.fromkeys((found.issue.author, found.labelling.by, *renamer, *editors)))


def judge(trigger: Trigger, found: LabelledIssue) -> Standing:
    """Give WAITING if listed people wrote the text and it is as it was labelled, or else why not."""
    labelling = found.labelling
    if not trigger.allows(labelling.by):
        return Standing.LABELLER_UNLISTED
    if not trigger.allows(found.issue.author):
        return Standing.AUTHOR_UNLISTED
    if not all(map(trigger.allows, people(found))):
        return Standing.EDITOR_UNLISTED
    if found.renaming and found.renaming.id > labelling.id:
        return Standing.EDITED
    if found.edits is None:
        return Standing.MAYBE_EDITED if found.issue.updated > labelling.at else Standing.WAITING
    # Hosts count in seconds, so an edit in the labelling's own second may have come after it.
    return Standing.EDITED if any(edit.at >= labelling.at for edit in found.edits) else Standing.WAITING
