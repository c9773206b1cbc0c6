import pytest

from forge_tui.cockpit.home.audit import PAGE
from tests.cockpit.support import press, text_of, until, write

slow = pytest.mark.slow


def record(store, numbers, kind="note"):
    with store.transaction():
        for number in numbers:
            store.audit.record(kind, "coder", f"event <{number}>")


async def test_the_log_follows_until_it_is_paused(scene):
    record(scene.store, range(30))
    async with scene.cockpit() as pilot:
        record(scene.store, [30])
        await until(pilot, "<30>")
        await press(pilot, "l", "space")
        record(scene.store, [31])
        await until(pilot, lambda: pilot.app.focused.items[-1].text == "event <31>")
        assert "<31>" not in text_of(pilot.app)
        assert "paused" in text_of(pilot.app)
        await press(pilot, "space")
        assert "<31>" in text_of(pilot.app)
        record(scene.store, range(32, 3 * PAGE))
        await until(pilot, f"<{3 * PAGE - 1}>")


@slow
async def test_paging_reaches_every_event_and_holds_only_a_few_pages(scene):
    record(scene.store, range(5 * PAGE))
    last = scene.store.audit.length()
    async with scene.cockpit((80, 60)) as pilot:
        await press(pilot, "l", "z")
        log = pilot.app.focused
        for key, step, goal in (("pageup", -1, 1), ("pagedown", 1, last)):
            while (before := log.selected.seq) != goal:
                await press(pilot, key)
                assert log.selected.seq == min(max(before + step * (log.size.height - 1), 1), last)
                assert log.selected.text[:20].partition(": {")[0] in text_of(pilot.app)
                assert [each.seq for each in log.items] == list(
                    range(log.items[0].seq, log.items[-1].seq + 1)
                )
                assert len(log.items) <= 3 * PAGE
        await press(pilot, "g")
        assert log.selected.seq == 1


@slow
async def test_the_log_is_searched_and_filtered_and_an_event_opens(scene):
    record(scene.store, [0], "refused")
    record(scene.store, range(1, 2 * PAGE))
    async with scene.cockpit() as pilot:
        await press(pilot, "l", "slash")
        log = pilot.app.home.dock.audit
        await write(pilot, "<17>")
        await press(pilot, "enter")
        assert [each.text for each in log.items] == ["event <17>"]
        await press(pilot, "f", *"refused", "enter")
        assert "/<17> 0 of" in text_of(pilot.app)
        await press(pilot, "backspace", "f", *"refused", "enter", "enter")
        assert log.selected.hash in text_of(pilot.app)
        assert log.selected.text == "event <0>"
