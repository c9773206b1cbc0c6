"""Giving a pane the keyboard on the home screen."""

import pytest

from forge_tui.commands import roles
from forge_tui.pipeline.seat import RoleState
from tests.cockpit.home.scene import Scene
from tests.cockpit.support import press, settle, text_of, until

RELEASE = "ctrl+right_square_bracket"


@pytest.fixture
def six(clock, confinable, tmp_path):
    scene = Scene(tmp_path, roles=("a", "b", "c", "d", "e", "f"))
    with scene.daemon():
        yield scene


async def test_six_roles_count_their_hidden_panes_and_a_small_tile_is_zoomed_for_typing(six):
    six.seat("a", RoleState.IDLE)
    async with six.cockpit(size=(120, 35)) as pilot:
        home = pilot.app.home
        assert "2 panes hidden" in text_of(pilot.app)
        await press(pilot, "enter")
        assert home.typing_in.view.size.width == 118
        await press(pilot, RELEASE)
        assert (home.zoomed, home.focused) == (None, home.roles)
        await press(pilot, "z", "enter", RELEASE)
        assert home.zoomed, "the operator's own zoom stays"


@pytest.mark.slow
async def test_work_that_waits_for_the_keyboard_names_the_key_and_an_answered_dialog_lets_it_start(scene):
    scene.seat("planner", RoleState.BLOCKED)
    roles.message(scene.workspace, "planner", "Hello.")
    async with scene.cockpit(size=(200, 50), keymap={"pane.release": "ctrl+g"}) as pilot:
        await press(pilot, "v", "enter")
        assert scene.store.seat("planner").typist
        assert not pilot.app.home.zoomed
        scene.seat("planner", RoleState.IDLE)
        pilot.app.home.look()
        await until(pilot, lambda: scene.store.seat("planner").typist is None)
        await settle(pilot)
        assert "let it start" not in text_of(pilot.app)

        await press(pilot, "q")
        for words in ("press ctrl+g to let it start", "Press ctrl+g to let it start", "1 needs you"):
            await until(pilot, words)
        assert scene.store.seat("planner").typist
        await press(pilot, "ctrl+g")
        await until(pilot, "Nothing, for now")
