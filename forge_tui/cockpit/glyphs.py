"""Gives each state a glyph and a colour, and makes anyone's text safe to display."""

from dataclasses import dataclass

from textual.content import Content

from forge_tui.pipeline.result import Result, Status
from forge_tui.pipeline.seat import RoleState
from forge_tui.pipeline.task import Phase, Task, TaskState
from forge_tui.text import clean, one_line

WORKING, NEEDS_YOU, FAILED, DONE, IDLE = "$working", "$needs-you", "$failed", "$done", "$idle"


@dataclass(frozen=True)
class Glyph:
    glyph: str
    colour: str

    def __call__(self, words: str = "") -> Content:
        """The glyph, and any words after it, in the state's colour."""
        return Content.styled(f"{self.glyph} {one_line(words)}" if words else self.glyph, self.colour)


ROLE = {
    RoleState.STARTING: Glyph("◌", WORKING),
    RoleState.IDLE: Glyph("○", IDLE),
    RoleState.WORKING: Glyph("●", WORKING),
    RoleState.BLOCKED: Glyph("!", NEEDS_YOU),
    RoleState.LIMITED: Glyph("◔", NEEDS_YOU),
    RoleState.STUCK: Glyph("!", FAILED),
    RoleState.UNKNOWN: Glyph("?", NEEDS_YOU),
    RoleState.DEAD: Glyph("✗", FAILED),
    RoleState.STOPPED: Glyph("■", IDLE),
}
TASK = {
    TaskState.QUEUED: Glyph("◌", IDLE),
    TaskState.ACTIVE: Glyph("●", WORKING),
    TaskState.CHECKING: Glyph("◐", WORKING),
    TaskState.WAITING: Glyph("◆", NEEDS_YOU),
    TaskState.DONE: Glyph("✓", DONE),
    TaskState.FAILED: Glyph("✗", FAILED),
    TaskState.CANCELLED: Glyph("■", IDLE),
}
CHECK = {
    Status.PASSED: Glyph("✓", DONE),
    Status.FAILED: Glyph("✗", FAILED),
    Status.ERROR: Glyph("!", FAILED),
    Status.SKIPPED: Glyph("–", IDLE),
}
GATE = Glyph("◆", NEEDS_YOU)
ALERT = Glyph("!", FAILED)
FLAG = Glyph("⚑", NEEDS_YOU)


def of_task(task: Task, state: TaskState) -> Glyph:
    """A task that a pause or a limit holds back asks nothing, so it must not look like a gate."""
    if state is TaskState.WAITING and not task.reason and task.phase is not Phase.DELEGATED:
        return Glyph("‖", IDLE)
    return Glyph("–", IDLE) if task.no_change else TASK[state]


def of_result(result: Result) -> Glyph:
    """A check that passed with flags gets no tick, since its work is not through."""
    return FLAG if result.flags and not result.fell_short else CHECK[result.status]


def verdict(result: Result) -> Content:
    mark = of_result(result)
    return mark("flagged" if mark is FLAG else result.status)


def plain(text: str, style: str = "") -> Content:
    """Makes anyone's text safe for a widget or a border title: it is never markup or an escape."""
    return Content.styled(clean(text).expandtabs(4), style)


def line(text: str, style: str = "") -> Content:
    return Content.styled(one_line(text), style)
