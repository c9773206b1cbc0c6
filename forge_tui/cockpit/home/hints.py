"""Words the line under a preview, which says which keys lead on from it."""

from typing import Any

from textual.screen import Screen

from forge_tui.cockpit.actions.action import Scope
from forge_tui.cockpit.actions.home import CHECKS, HOME, NEEDS, TASK
from forge_tui.cockpit.actions.offers import key_of
from forge_tui.cockpit.home.needs import refused_host
from forge_tui.cockpit.home.subject import Subject
from forge_tui.cockpit.home.task_keys import has_landed
from forge_tui.pipeline.task import Phase


def keys_for(screen: Screen[Any], subject: Subject, *, is_task_row: bool) -> str:
    view = subject.view
    hints: list[tuple[object, Scope, str, str]]
    if subject.gate:
        hints = [(True, HOME, "approve", "opens the gate, to answer it")]
    elif subject.check:
        hints = [(True, CHECKS, "open", "all of it, with its log")]
    else:
        hints = [
            (refused_host(subject.alert), NEEDS, "allow_host", "allow the host"),
            (subject.alert, NEEDS, "open", "go there"),
            (view and view.task.phase is Phase.GATED and not subject.alert, HOME, "approve", "open gate"),
            (view and view.failure, HOME, "failure", "evidence"),
            (view, HOME, "diff", "diff"),
            (is_task_row and view and has_landed(view.task), TASK, "revert", "undo"),
            (is_task_row, TASK, "open", "open"),
        ]
    return " · ".join(
        f"{key_of(screen, scope, name)} {words}" for holds, scope, name, words in hints if holds
    )
