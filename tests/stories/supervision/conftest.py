import os

import pytest

from tests.stories.supervision.rig import Rig


@pytest.fixture
def rig(swarm, monkeypatch):
    """Its `caffeinate` only notes its process id, so that no test keeps the real machine awake."""
    fake = swarm.scripts / "bin" / "caffeinate"
    fake.parent.mkdir()
    fake.write_text(f'#!/bin/sh\necho $$ > "{swarm.scripts}/awake"\nshift\nexec "$@"\n')
    fake.chmod(0o755)
    monkeypatch.setenv("PATH", f"{fake.parent}{os.pathsep}{os.environ['PATH']}")
    it = Rig(swarm)
    yield it
    it.close()
