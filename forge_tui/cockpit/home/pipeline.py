"""Draws where a task stands in its pack."""

from textual.content import Content

from forge_tui.cockpit import glyphs
from forge_tui.cockpit.glyphs import IDLE, Glyph
from forge_tui.commands.overview import TaskView
from forge_tui.pipeline.task import Phase, TaskState

_AHEAD, _SKIPPED = Glyph("○", IDLE), Glyph("–", IDLE)
_ARROW, _GAP = Content.styled(" → ", IDLE), Content("   ")


def stage_mark(view: TaskView, index: int) -> Glyph:
    """Returns the glyph of one stage: passed, skipped, still to come, or the task's own state."""
    task = view.task
    if index == task.stage:
        return glyphs.TASK[TaskState.FAILED] if view.failure else glyphs.of_task(task, view.state)
    if index in task.skipped:
        return _SKIPPED
    return glyphs.TASK[TaskState.DONE] if index < task.stage and task.phase is not Phase.HELD else _AHEAD


def picture(view: TaskView, width: int, *, boxes: bool) -> list[Content]:
    """Returns the stages as a row of boxes if those are wanted and fit, and otherwise as lines of names."""
    marks = [stage_mark(view, index) for index in range(len(view.pack.stages))]
    names = [mark(stage.name) for mark, stage in zip(marks, view.pack.stages, strict=True)]
    here = view.task.stage if view.task.phase is not Phase.DONE else None
    drawn = [_box(name, marks[n].colour, heavy=n == here) for n, name in enumerate(names)]
    rows = [(_ARROW if row == 1 else _GAP).join(box[row] for box in drawn) for row in range(3)]
    if boxes and rows[0].cell_length <= width:
        return rows
    rows = [Content()]
    for n, name in enumerate(names):
        step = (name.stylize("bold underline") if n == here else name) + (_ARROW if names[n + 1 :] else "")
        if rows[-1] and rows[-1].cell_length + step.cell_length > width:
            rows.append(Content())
        rows[-1] += step
    return rows


def _box(name: Content, colour: str, *, heavy: bool) -> tuple[Content, Content, Content]:
    edges, style = ("┏━┓┃┗┛", colour) if heavy else ("╭─╮│╰╯", IDLE)
    side, bar = (edges[3], style), edges[1] * (name.cell_length + 2)
    return (
        Content.styled(edges[0] + bar + edges[2], style),
        Content.assemble(side, " ", name.stylize("bold") if heavy else name, " ", side),
        Content.styled(edges[4] + bar + edges[5], style),
    )
