"""Draws the chosen pack for a newcomer, and says what it lands without asking."""

from dataclasses import replace

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from forge_tui.cockpit.actions.offers import key_of
from forge_tui.cockpit.actions.other_screens import SETUP
from forge_tui.cockpit.glyphs import DONE, IDLE, NEEDS_YOU, line
from forge_tui.cockpit.pack_editor.diagram import KIND, Diagram, DiagramBox
from forge_tui.commands import setup
from forge_tui.pipeline.gate import LANDING
from forge_tui.pipeline.pack import Pack, StageKind
from forge_tui.pipeline.risk import When

_LEGEND = {
    StageKind.ROLE: "an agent's turn",
    StageKind.GATE: "waits for you",
    StageKind.ACTION: "forge-tui does it",
}


class _Boxes(Diagram):
    LEAST_HEIGHT = 24


class PackPicture(Vertical):
    DEFAULT_CSS = "PackPicture { height: auto; margin: 0 1; }"

    def compose(self) -> ComposeResult:
        yield _Boxes()
        yield Static(
            Content("   ").join(KIND[it]() + line(say, IDLE).pad_left(1) for it, say in _LEGEND.items())
        )
        yield Static(id="landing")
        yield Static(id="approval")

    def show(self, pack: Pack, agent: str, branch: str | None, *, asks: bool) -> None:
        """Draws `pack`. With `asks`, the operator has chosen to approve every landing."""
        boxes = [DiagramBox(it.kind, it.name, it.agent or agent, len(it.checks)) for it in pack.stages]
        if asks and setup.lands_unasked(pack):
            boxes.insert(-1, DiagramBox(StageKind.GATE, LANDING, "", 0))
        self.query_one(_Boxes).show(boxes)
        pack = replace(pack, review=When(always=True)) if asks else pack
        mark, colour = ("!", NEEDS_YOU) if setup.lands_unasked(pack) else ("✓", DONE)
        self.query_one("#landing", Static).update(
            line(f"{mark} {setup.what_lands(pack, branch)}", f"bold {colour}")
        )
        key = key_of(self.screen, SETUP, "approval")
        box = line(f"[{'x' if asks else ' '}] Ask me before any task lands")
        self.query_one("#approval", Static).update(box + line(f"({key} switches this)", IDLE).pad_left(1))

    async def on_click(self) -> None:
        if self.query_one("#approval").is_mouse_over:
            await self.app.run_action("act('approval')", self.screen)
