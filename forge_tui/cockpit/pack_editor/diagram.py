"""Draws a pack's stages as boxes where they fit, and otherwise as a line of names."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from forge_tui.cockpit.glyphs import DONE, IDLE, NEEDS_YOU, WORKING, Glyph
from forge_tui.pipeline.pack import StageKind
from forge_tui.text import count, one_line

KIND = {
    StageKind.ROLE: Glyph("●", WORKING),
    StageKind.GATE: Glyph("◆", NEEDS_YOU),
    StageKind.ACTION: Glyph("▸", DONE),
}
_ARROW = Content.styled(" → ", IDLE)


@dataclass(frozen=True)
class DiagramBox:
    kind: StageKind
    name: str
    agent: str
    checks: int

    @property
    def lines(self) -> tuple[Content, Content, Content]:
        who = {StageKind.GATE: "you", StageKind.ACTION: "the daemon"}.get(self.kind, self.agent)
        below = (one_line(who, 20), count(self.checks, "check") if self.checks else "")
        return KIND[self.kind](self.name), Content.styled(below[0], IDLE), Content.styled(below[1], IDLE)


class Diagram(Widget):
    LEAST_HEIGHT = 30
    """In a lower terminal, the stages are a line of names and not boxes."""
    DEFAULT_CSS = "Diagram { height: auto; text-wrap: nowrap; }"
    _steps: Sequence[DiagramBox] = ()
    _selected: int | None = None

    def show(self, steps: Sequence[DiagramBox], selected: int | None = None) -> None:
        self._steps, self._selected = steps, selected
        self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._rows(width))

    def render(self) -> Content:
        return Content("\n").join(self._rows(self.size.width))

    def _rows(self, width: int) -> list[Content]:
        boxes = [_box(step, n == self._selected) for n, step in enumerate(self._steps)]
        rows = [(_ARROW if n == 2 else Content("   ")).join(box[n] for box in boxes) for n in range(5)]
        if boxes and rows[0].cell_length <= width and self.app.size.height >= self.LEAST_HEIGHT:
            return rows
        rows = [Content()]
        for n, step in enumerate(self._steps):
            name = step.lines[0].stylize("bold reverse") if n == self._selected else step.lines[0]
            name += _ARROW if n + 1 < len(self._steps) else ""
            if rows[-1] and rows[-1].cell_length + name.cell_length > width:
                rows.append(Content())
            rows[-1] += name
        return rows


def _box(step: DiagramBox, selected: bool) -> list[Content]:
    edges, style = ("┏━┓┃┗┛", KIND[step.kind].colour) if selected else ("╭─╮│╰╯", IDLE)
    width = max(line.cell_length for line in step.lines)
    side, bar = (edges[3], style), edges[1] * (width + 2)
    return [
        Content.styled(edges[0] + bar + edges[2], style),
        *(Content.assemble(side, " ", it, " " * (width - it.cell_length + 1), side) for it in step.lines),
        Content.styled(edges[4] + bar + edges[5], style),
    ]
