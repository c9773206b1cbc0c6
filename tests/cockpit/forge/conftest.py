import pytest

from tests.stories.forge.works import Works
from tests.support.sshd import far  # noqa: F401


@pytest.fixture
def works(home, clock):
    (home / "code").mkdir()
    it = Works(home / "code")
    yield it
    it.close()
