"""The demo in its cockpit, without the agents' pauses."""

import re

import pytest

from forge_tui.cockpit.first_run.demo_guide import DemoCockpit, DemoHost
from forge_tui.commands import swarm, tasks
from forge_tui.demo.stage import scratch_project
from forge_tui.demo.story import Scene
from forge_tui.pipeline.flag import FlagKind
from forge_tui.tmux.client import Client
from tests.cockpit.support import text_of, until


@pytest.mark.slow
@pytest.mark.timeout(400)
async def test_the_guide_leads_from_the_plan_to_the_closing_card():
    with scratch_project(pace=0) as workspace:
        app = DemoCockpit(workspace, DemoHost(workspace), demo=True, keymap={"home.approve": "f2"})
        task = tasks.find(workspace, "coupons")

        def measured(name):
            found = workspace.store.measurements.of_task(task.id)
            return [it.result for it in found if it.result.name == name]

        try:
            async with app.run_test(size=(120, 35)) as pilot:
                await until(pilot, "four-pack")
                assert "no daemon" not in text_of(app)
                await until(pilot, "Press f2.")
                await pilot.press("f2")
                await until(pilot, "Press y to approve")
                await until(pilot, "y approve")
                await pilot.press("y")
                # Step by step, because each wait has its own patience.
                await until(pilot, lambda: measured("integrity")[1:])
                await until(pilot, lambda: measured("mutation"))
                await until(pilot, lambda: app.scene is Scene.LANDED)
                await until(pilot, "14 of 14 killed")
                await until(pilot, "run `forge-tui`")
                assert "~$" in text_of(app)
                with Client(workspace.server) as client:
                    panes = "\n".join(row for it in client.panes().values() for row in client.look(it.id)[1])
        finally:
            swarm.stop(workspace)
            app.host.close()
        caught, mended = measured("integrity")[:2]
        assert {it.kind for it in caught.flags} & {FlagKind.TEST_WEAKENED, FlagKind.TEST_FAILS}
        assert not mended.flags and [it.blocks for it in measured("mutation")[:2]] == [True, False]
        assert "Handed coupons over" in panes
        assert not re.search("[A-Z]_[A-Z]|PAYLOAD|QUEUED", panes)
