import pytest

from tests.cockpit.home.scene import Scene


@pytest.fixture
def scene(clock, tmp_path):
    made = Scene(tmp_path)
    with made.daemon():
        yield made


@pytest.fixture
def busy(scene, clock):
    return scene.busy(clock)
