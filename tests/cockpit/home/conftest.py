import pytest

from forge_tui.sandbox import bubblewrap
from tests.cockpit.home.scene import Scene


@pytest.fixture
def confinable(monkeypatch):
    """Whether this machine has a sandbox must not change the screen."""
    monkeypatch.setattr(bubblewrap, "obstacle", lambda: None)


@pytest.fixture
def scene(clock, confinable, tmp_path):
    made = Scene(tmp_path)
    with made.daemon():
        yield made


@pytest.fixture
def busy(scene, clock):
    return scene.busy(clock)
