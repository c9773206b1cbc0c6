"""The top line of the home screen. It shows the project, its mood and what it has spent."""

from textual.content import Content
from textual.widget import Widget

from forge_tui.cockpit.glyphs import IDLE, NEEDS_YOU, line
from forge_tui.cockpit.home.cells import fit, joined
from forge_tui.cockpit.home.mood import mood_of
from forge_tui.cockpit.home.snapshot import Snapshot
from forge_tui.commands.overview import Overview


class Header(Widget):
    DEFAULT_CSS = "Header { height: 1; padding: 0 1; background: $panel; text-wrap: nowrap; }"
    ALLOW_SELECT = False

    def __init__(self, *, demo: bool) -> None:
        super().__init__()
        self._demo, self._parts = demo, (Content(), Content(), Content(), Content())

    def show(self, picture: Snapshot) -> None:
        mood, total = mood_of(picture.overview), picture.spending.total
        place = joined(
            picture.project,
            picture.branch,
            picture.settings.pack.name if picture.settings else None,
            by=" · ",
        )
        state = joined(
            line(f"{mood.face} {mood.words}", f"bold {mood.colour}"),
            Content.styled(f" {halt} ", f"reverse {NEEDS_YOU}")
            if (halt := halt_of(picture.overview))
            else None,
            by="  ",
        )
        if self._demo:
            spent, brief = (
                line(f"demo: scripted{more}", "bold $secondary") for more in (" agents and costs", "")
            )
        elif total.tokens is None:
            spent = brief = line("cost unknown" if picture.spending.by_role else "", IDLE)
        else:
            spent, brief = (
                line(total.label),
                line(total.tokens_label + " tokens" if total.dollars is None else total.dollars_label),
            )
        parts = (place, state, spent, brief)
        if not all(old.is_same(new) for old, new in zip(self._parts, parts, strict=True)):
            self._parts = parts
            self.refresh()

    def render(self) -> Content:
        """Fits the line by dropping the program's name, then the tokens, then the end of the place."""
        (place, state, spent, brief), width = self._parts, self.size.width
        named = joined(line("forge-tui", "bold $accent"), place, by="  ")
        for left, end in ((named, spent), (place, spent), (place, brief)):
            if left.cell_length + state.cell_length + end.cell_length + 4 <= width:
                break
        room = width - state.cell_length - end.cell_length - 4
        before = min(room, max(left.cell_length, (width - state.cell_length) // 2 - 2))
        return Content.assemble(fit(left, before), "  ", state, " " * (room - before + 2), end)

    async def on_click(self) -> None:
        await self.app.run_action("needs", self.screen)


def halt_of(view: Overview) -> str:
    """Says in a word or two why no work can go on. It is empty when work can."""
    if view.stopped:
        return "stopped"
    return "no daemon" if view.daemon is None else "paused" if view.paused else ""
