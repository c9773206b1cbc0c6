import pytest

from forge_tui.pipeline.seat import RoleState
from tests.cockpit.home.scene import Scene
from tests.cockpit.support import press

slow = pytest.mark.slow


def pressing(*keys):
    return lambda pilot: press(pilot, *keys)


@pytest.mark.parametrize("size", [(80, 24), (200, 50)], ids=["small", "large"])
def test_a_busy_swarm(picture, busy, size):
    picture(busy.app(), size=size)


def test_a_project_with_nothing_yet(picture, scene):
    picture(scene.app())


@pytest.mark.parametrize(
    "keys",
    [
        pytest.param(("b", "z"), id="board"),
        pytest.param(("M", "z"), id="mail"),
        pytest.param(("c", "z"), id="checks"),
        pytest.param(("dollar_sign", "z"), id="cost"),
        pytest.param(("l", "z"), id="audit", marks=slow),
        pytest.param(("n",), id="new_task"),
        pytest.param(("2", "x"), id="kill", marks=slow),
        pytest.param(("question_mark",), id="help", marks=slow),
        pytest.param(("ctrl+p", "p", "a", "u"), id="palette", marks=slow),
        pytest.param(("q",), id="quit", marks=slow),
    ],
)
def test_each_view_at_80_by_24(picture, busy, keys):
    busy.fail_mail()
    picture(busy.app(), pressing(*keys))


@slow
def test_twelve_roles_in_every_state(picture, clock, confinable, tmp_path):
    scene = Scene(tmp_path, [f"role-{number}" for number in range(1, 13)])
    for number, state in enumerate(RoleState, 1):
        excerpt = "Traceback (most recent call last):\n[red]MemoryError"
        scene.seat(f"role-{number}", state, resets_at=clock.now + 780, exit_status=3, excerpt=excerpt)
    with scene.daemon():
        picture(scene.app(), size=(200, 50))
