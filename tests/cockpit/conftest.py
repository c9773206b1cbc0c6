import time

import pytest
from textual.widgets import Input, TextArea

from tests.cockpit.support import settle, steady_cursors, text_of


class Clock:
    now = 1_772_443_800.0  # 2026-03-02 09:30:00 UTC

    def advance(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(home, monkeypatch):
    """Stops `time.time()`, and fixes the time zone and git's dates. Ask for it before making a repository."""
    fixed = Clock()
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: fixed.now)
        patch.setenv("TZ", "UTC")
        for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            patch.setenv(name, "2026-03-02T09:00:00Z")
        time.tzset()
        yield fixed
    time.tzset()


@pytest.fixture
def picture(clock, snap_compare, tmp_path_factory):
    """`picture(app, journey, size)` runs `await journey(pilot)` and compares the screen with its snapshot.

    Use it from a test that is not async. `pytest --snapshot-update` stores new snapshots.
    """

    def compare(app, journey=None, size=(80, 24)):
        async def run(pilot):
            await settle(pilot)
            if journey:
                await journey(pilot)
            steady_cursors(app)
            await settle(pilot)
            assert str(tmp_path_factory.getbasetemp())[:16] not in text_of(app), "a path of this machine"

        assert snap_compare(app, terminal_size=size, run_before=run)

    return compare


@pytest.fixture(autouse=True)
def unblinking(monkeypatch):
    """Switching the blink off later is not enough: a line drawn in its dark phase stays cached."""
    monkeypatch.setattr(Input, "_toggle_cursor", lambda _: None)
    monkeypatch.setattr(TextArea, "_toggle_cursor_blink_visible", lambda _: None)
