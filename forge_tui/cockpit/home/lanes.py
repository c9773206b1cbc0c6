"""Arranges the board's tasks in lanes, and flows the lanes into columns for its dense form."""

from collections.abc import Sequence
from dataclasses import dataclass

from forge_tui.commands.overview import TaskView
from forge_tui.pipeline.pack import Pack

NARROWEST_CARD, _NARROW_ROW, _NARROWEST_ROW = 24, 20, 16
_ENDED = "(ended)"


@dataclass(frozen=True)
class Lane:
    name: str
    cards: tuple[int, ...]
    """Indexes of the board's items."""

    @property
    def least(self) -> int:
        return NARROWEST_CARD if self.cards else len(self.name) + 3


Cell = Lane | int
"""A line of the dense form: a lane's heading, or the index of a task."""


def flow(lanes: Sequence[Lane], width: int, height: int) -> list[list[Cell]]:
    """Fills as few columns as show every task in `height` lines, or else a few that scroll."""
    cells: list[Cell] = []
    for lane in lanes:
        cells += [lane, *lane.cards] if lane.cards else []
    most = max(1, width // _NARROWEST_ROW)
    if len(cells) > most * height:
        most = max(1, width // _NARROW_ROW)
    depth = max(2, height, -(-len(cells) // most))
    tidy = _cut(cells, depth, keep_headings=True)
    return tidy if len(tidy) <= most else _cut(cells, depth, keep_headings=False)


def _cut(cells: list[Cell], depth: int, *, keep_headings: bool) -> list[list[Cell]]:
    """Cuts the cells into columns. With `keep_headings`, no heading is parted from its first task."""
    columns: list[list[Cell]] = [[]]
    for cell in cells:
        if len(columns[-1]) + (keep_headings and isinstance(cell, Lane)) >= depth:
            columns.append([])
        columns[-1].append(cell)
    return columns


def lane_names(default: Pack | None, views: Sequence[TaskView]) -> list[str]:
    """Name the lanes in order: running goals and races, the planning of goals, then the other stages."""
    live = [view for view in views if view.task.live]
    names: list[str] = []
    for pack in filter(None, (default, *(view.pack for view in live if not view.children))):
        place = len(names) if pack.plan_gate is None else 0
        for stage in reversed(pack.stages):
            if stage.name in names:
                place = names.index(stage.name)
            else:
                names.insert(place, stage.name)
    return list(dict.fromkeys((*(lane_of(view) for view in live if view.children), *names, _ENDED)))


def lane_of(view: TaskView) -> str:
    return view.stage if view.stage and view.task.live else _ENDED
