"""`python -m tests.cockpit.screenshots [FOLDER]` makes docs/screenshots/ from two runs of the demo."""

import asyncio
import os
import re
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from forge_tui.cockpit.actions.table import ROWS
from forge_tui.cockpit.app import Cockpit
from forge_tui.cockpit.first_run.demo_guide import DemoCockpit, DemoHost
from forge_tui.cockpit.review import GateScreen
from forge_tui.commands import overview, swarm, tasks
from forge_tui.demo.script import TASK
from forge_tui.demo.stage import PACE, scratch_project
from forge_tui.demo.story import Scene, scene_of
from tests.cockpit.animation import FONTS, animation, frame_of
from tests.cockpit.support import press, settle, steady_cursors, text_of, until

FOLDER = Path(__file__).resolve().parents[2] / "docs" / "screenshots"
WIDE, SMALL, FILM = (160, 42), (80, 24), (120, 35)
FRAMES_OF_A_SCENE, SECONDS_OF_A_SCENE, LARGEST = 9, 4, 1_500_000


class Tour:
    def __init__(self, pilot):
        self.pilot, self.app, self.workspace = pilot, pilot.app, pilot.app.workspace
        self.task = tasks.find(self.workspace, TASK[0]).id
        self.pictures = {}

    async def act(self, *actions):
        """Presses each action's key, whatever that is."""
        await press(self.pilot, *(ROWS[action].keys.split(",")[0] for action in actions))

    def shows_a_path(self):
        paths = (self.workspace.root.parent, sys.prefix, FOLDER.parents[1], Path.home())
        return any(str(path)[:12] in text_of(self.app) for path in paths)


class Stills(Tour):
    SIZE = WIDE

    async def shoot(self, name, *actions):
        await self.act(*actions)
        await settle(self.pilot)
        steady_cursors(self.app)
        self.app.clear_notifications()
        await self.pilot.pause()
        assert not self.shows_a_path(), f"{name} shows a path of this machine:\n{text_of(self.app)}"
        self.pictures[name] = tidy(self.app.export_screenshot(title="forge-tui demo", simplify=True))

    async def reach(self, scene):
        await until(self.pilot, lambda: scene_of(overview.view_of_task(self.workspace, self.task)) is scene)

    async def walk(self):
        pilot, home = self.pilot, self.app.home
        await until(pilot, lambda: home.needs.gate)
        await self.shoot("gate", "home.approve")
        await self.shoot("diff", "gate.diff")
        await self.act("gate.approve")
        tasks.add(self.workspace, "refunds", "Let a customer send an order back within 30 days.")
        tasks.add(self.workspace, "gift cards", "Sell gift cards.", after=[TASK[0]])
        await self.reach(Scene.SURVIVED)
        home.roles.select_named("architect")
        await self.shoot("cockpit", "home.back")
        await pilot.resize_terminal(*SMALL)
        await self.shoot("small")
        await pilot.resize_terminal(WIDE[0], 20)
        await self.shoot("board", "home.board", "home.zoom")
        await self.shoot("checks", "home.checks")
        await pilot.resize_terminal(*WIDE)
        await self.act("home.back")
        await self.reach(Scene.LANDED)
        await self.app.run_action(f"open_task({self.task})")
        await self.shoot("task")
        await self.app.pop_screen()
        await self.shoot("packs", "home.packs")


class Film(Tour):
    """Follows the guide. Each scene gets the same time, however long it took on this machine."""

    SIZE = FILM

    def __init__(self, pilot):
        super().__init__(pilot)
        self.frames = []

    async def record(self, goes_on, seconds=SECONDS_OF_A_SCENE):
        """Films for as long as `goes_on(seconds so far)`, and returns the frames that it kept."""
        seen, clock = [], asyncio.get_running_loop().time
        began = clock()
        while goes_on(clock() - began):
            assert clock() - began < 300, f"The demo stands still:\n{text_of(self.app)}"
            self.app.clear_notifications()
            if not self.shows_a_path() and (frame := frame_of(self.app, 0)) not in seen[-1:]:
                seen.append(frame)
            await asyncio.sleep(0.3)
        # The first may have been taken before its screen was whole.
        seen = seen[1:] or seen
        kept = seen[:: -(-len(seen) // FRAMES_OF_A_SCENE) or 1]
        self.frames += [replace(frame, seconds=seconds / len(kept)) for frame in kept]
        return kept

    async def walk(self):
        app = self.app
        await until(self.pilot, "not a model")
        for scene in Scene:
            if scene is Scene.PLAN:
                await self.record(lambda spent: spent < 2, seconds=3)
                await self.act("home.approve")
                await until(self.pilot, lambda: isinstance(app.screen, GateScreen))
                await self.record(lambda spent: spent < 1, seconds=4)
                await self.act("gate.approve")
                await until(self.pilot, lambda: app.scene is not Scene.PLAN)
            elif scene in (Scene.CAUGHT, Scene.SURVIVED):
                await until(self.pilot, "assertLessEqual" if scene is Scene.CAUGHT else "cents > 5000")
                await settle(self.pilot)
                assert await self.record(lambda spent: spent < 1, seconds=6), text_of(app)
                await until(self.pilot, lambda scene=scene: app.scene is not scene)
            elif scene is Scene.LANDED:
                await settle(self.pilot)
                assert await self.record(lambda spent: spent < 1, seconds=8), text_of(app)
            else:
                await self.record(lambda _, scene=scene: app.scene is scene)
        assert app.scene is Scene.LANDED, text_of(app)
        self.pictures["demo"] = animation(self.frames, FILM[0], app.get_css_variables()["background"])
        assert len(self.pictures["demo"].encode()) < LARGEST


def tidy(svg):
    """No web fonts, so that the picture loads nothing; and no id that differs from run to run."""
    svg = re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    # Some viewers drop the spaces that a run of text begins with.
    svg = svg.replace("<text ", '<text xml:space="preserve" ')
    return re.sub(r"terminal-\d+", "terminal", svg).replace("Fira Code, monospace", FONTS)


async def take(workspace, tour_class, app_class):
    app = app_class(workspace, DemoHost(workspace), demo=True)
    try:
        async with app.run_test(size=tour_class.SIZE) as pilot:
            tour = tour_class(pilot)
            await tour.walk()
    finally:
        swarm.stop(workspace)
        app.host.close()
    return tour.pictures


def main(folder=FOLDER):
    with tempfile.TemporaryDirectory() as config:
        os.environ["XDG_CONFIG_HOME"] = config
        os.environ.pop("NO_COLOR", None)
        for tour_class, app_class in ((Film, DemoCockpit), (Stills, Cockpit)):
            with scratch_project(PACE) as workspace:
                pictures = asyncio.run(take(workspace, tour_class, app_class))
            for name, svg in pictures.items():
                Path(folder, f"{name}.svg").write_text(svg, encoding="utf-8")
                print(Path(folder, f"{name}.svg"))


if __name__ == "__main__":
    main(*sys.argv[1:])
