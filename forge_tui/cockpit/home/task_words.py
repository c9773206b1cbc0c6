"""Says where a task is and why, in the same words in the list of tasks and on the board."""

from textual.content import Content

from forge_tui.cockpit import glyphs
from forge_tui.cockpit.glyphs import FAILED, IDLE, NEEDS_YOU, Glyph, line
from forge_tui.commands.overview import TaskView
from forge_tui.pipeline.result import Status
from forge_tui.pipeline.task import Phase


def mark_of(view: TaskView) -> Glyph:
    if view.failure is None:
        return glyphs.of_task(view.task, view.state)
    return glyphs.CHECK[view.failure.status if view.failure.fell_short else Status.FAILED]


def reason(view: TaskView, gate_keys: str) -> Content:
    """Returns a failed check in red, or else why the task waits or what it is doing."""
    if view.failure:
        return line(view.failure_words, FAILED)
    if view.task.phase is Phase.GATED:
        return line(f"waits for you: {gate_keys}", NEEDS_YOU)
    return line(view.why, IDLE)


def place_and_reason(view: TaskView, gate_keys: str) -> Content:
    """Returns a phrase such as "coder · the swarm is paused". A reason that names the stage stands alone."""
    stage, why = view.stage or "", reason(view, gate_keys) or line(view.state, IDLE)
    if view.failure or view.task.phase is Phase.GATED:
        return why
    colour = glyphs.of_task(view.task, view.state).colour
    if why.plain.startswith((f"{stage} ", f"{stage}:")):
        return why.stylize(colour, 0, len(stage))
    return Content.assemble(line(stage, colour), (" · ", IDLE), why)
