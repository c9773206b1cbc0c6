import pytest
from textual import events
from textual.app import App
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from forge_tui.cockpit.terminal import haste


class Probe(Widget):
    def __init__(self):
        super().__init__()
        self.keys, self.rows = [], []

    def on_key(self, event):
        event.stop()
        self.keys.append(event.key)

    def render_line(self, y):
        self.rows.append(y)
        return Strip.blank(self.size.width)

    def press(self, key):
        event = events.Key(key, None)
        haste.deliver(self, event, lambda: self.on_key(event))


async def mounted(pilot):
    probe = Probe()
    await pilot.app.mount(probe)
    await pilot.pause()
    probe.rows.clear()
    return probe


async def test_a_key_is_handled_at_once_but_overtakes_none_and_reaches_no_removed_widget():
    async with App().run_test() as pilot:
        probe = await mounted(pilot)
        probe.press("a")
        assert probe.keys == ["a"]
        probe.post_message(events.Key("enter", None))
        probe.press("b")
        await pilot.pause()
        await probe.remove()
        probe.press("c")
        assert probe.keys == ["a", "enter", "b"]


async def test_a_failing_handler_ends_the_app_as_a_queued_one_would():
    with pytest.raises(ZeroDivisionError):
        async with App().run_test() as pilot:
            probe = await mounted(pilot)
            haste.deliver(probe, events.Key("a", None), lambda: 1 / 0)
    assert pilot.app.return_code == 1


async def test_a_row_is_drawn_at_once_or_when_a_batch_of_updates_ends():
    async with App().run_test() as pilot:
        probe = await mounted(pilot)
        haste.redraw(probe, Region(0, 2, 5, 1))
        assert probe.rows == [2]
        with pilot.app.batch_update():
            haste.redraw(probe, Region(0, 3, 5, 1))
            assert probe.rows == [2]
        await pilot.pause()
        assert 3 in probe.rows
