"""The panel that lists the tasks, each with its progress through its pack."""

from textual.content import Content

from forge_tui.cockpit.glyphs import DONE, IDLE, line
from forge_tui.cockpit.home.cells import joined, spread
from forge_tui.cockpit.home.snapshot import Snapshot
from forge_tui.cockpit.home.task_keys import TaskPanel
from forge_tui.cockpit.home.task_words import mark_of, place_and_reason
from forge_tui.commands.overview import TaskView
from forge_tui.pipeline.task import Phase


class TaskList(TaskPanel):
    BORDER_TITLE = "Tasks"

    def read(self, picture: Snapshot) -> None:
        self.fill(
            sorted(picture.overview.tasks, key=lambda view: (not view.task.live, -(view.task.ended or 0)))
        )

    def lines_of(self, item: TaskView) -> int:
        return 2 if item.task.live else 1

    def draw(self, item: TaskView, width: int, picture: Snapshot) -> list[Content]:
        mark = mark_of(item)
        if not item.task.live:
            return [spread(joined(mark(), line(item.task.name, IDLE)), line(item.label, mark.colour), width)]
        return [
            spread(joined(mark(), item.task.name), _way(item), width),
            Content.assemble("  ", place_and_reason(item, self.gate_keys)),
        ]


def _way(view: TaskView) -> Content:
    """A glyph for each stage: passed or skipped, here, still to come."""
    here, stages = view.task.stage, len(view.pack.stages)
    if view.task.phase is Phase.HELD:
        return Content.styled("○" * stages, IDLE)
    passed = (("–", IDLE) if stage in view.task.skipped else ("✓", DONE) for stage in range(here))
    return Content.assemble(*passed, mark_of(view)(), ("○" * (stages - here - 1), IDLE))
