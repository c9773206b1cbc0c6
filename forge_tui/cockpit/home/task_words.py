"""Says where a task is and why, in the same words in the list of tasks and on the board."""

from textual.content import Content

from forge_tui.cockpit import glyphs
from forge_tui.cockpit.glyphs import FAILED, IDLE, Glyph, line
from forge_tui.commands.overview import TaskView


def mark_of(view: TaskView) -> Glyph:
    return glyphs.CHECK[view.failure.status] if view.failure else glyphs.of_task(view.task, view.state)


def reason(view: TaskView) -> Content:
    """Returns a failed check in red, or else why the task waits or what it is doing."""
    return line(view.failure_words, FAILED) if view.failure else line(view.why, IDLE)


def place_and_reason(view: TaskView) -> Content:
    """Returns a phrase such as "coder · the swarm is paused". A reason that names the stage stands alone."""
    stage, why = view.stage or "", reason(view) or line(view.state, IDLE)
    if view.failure:
        return why
    colour = glyphs.of_task(view.task, view.state).colour
    if why.plain.startswith((f"{stage} ", f"{stage}:")):
        return why.stylize(colour, 0, len(stage))
    return Content.assemble(line(stage, colour), (" · ", IDLE), why)
