"""One glyph and one colour for each state, so that no state depends on colour alone."""

from dataclasses import dataclass

from textual.content import Content

from forge_tui.pipeline.result import Status
from forge_tui.pipeline.seat import RoleState
from forge_tui.pipeline.task import TaskState
from forge_tui.text import clean, one_line

WORKING, NEEDS_YOU, FAILED, DONE, IDLE = "$working", "$needs-you", "$failed", "$done", "$idle"


@dataclass(frozen=True)
class Mark:
    glyph: str
    colour: str

    def __call__(self, words: str = "") -> Content:
        """The glyph, and any words after it, in the state's colour."""
        return Content.styled(f"{self.glyph} {one_line(words)}" if words else self.glyph, self.colour)


ROLE = {
    RoleState.STARTING: Mark("◌", WORKING),
    RoleState.IDLE: Mark("○", IDLE),
    RoleState.WORKING: Mark("●", WORKING),
    RoleState.BLOCKED: Mark("!", NEEDS_YOU),
    RoleState.LIMITED: Mark("◔", NEEDS_YOU),
    RoleState.STUCK: Mark("!", FAILED),
    RoleState.UNKNOWN: Mark("?", NEEDS_YOU),
    RoleState.DEAD: Mark("✗", FAILED),
    RoleState.STOPPED: Mark("■", IDLE),
}
TASK = {
    TaskState.QUEUED: Mark("◌", IDLE),
    TaskState.ACTIVE: Mark("●", WORKING),
    TaskState.CHECKING: Mark("◐", WORKING),
    TaskState.WAITING: Mark("◆", NEEDS_YOU),
    TaskState.DONE: Mark("✓", DONE),
    TaskState.FAILED: Mark("✗", FAILED),
    TaskState.CANCELLED: Mark("■", IDLE),
}
CHECK = {
    Status.PASSED: Mark("✓", DONE),
    Status.FAILED: Mark("✗", FAILED),
    Status.ERROR: Mark("!", FAILED),
    Status.SKIPPED: Mark("–", IDLE),
}
GATE = Mark("◆", NEEDS_YOU)
ALERT = Mark("!", FAILED)


def plain(text: str, style: str = "") -> Content:
    """Anyone's text, for any widget or border title: never markup, never an escape."""
    return Content.styled(clean(text).expandtabs(4), style)


def line(text: str, style: str = "") -> Content:
    return Content.styled(one_line(text), style)
