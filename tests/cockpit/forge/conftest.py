import pytest

from tests.stories.forge.works import Works


@pytest.fixture
def works(home, clock):
    (home / "code").mkdir()
    it = Works(home / "code")
    yield it
    it.close()
