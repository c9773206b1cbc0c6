import pytest

from tests.cockpit.review.scene import Scene


@pytest.fixture
def scene(clock, tmp_path):
    return Scene(tmp_path, clock)
