"""Driving the cockpit's screens in tests. The fixtures that go with it are in conftest.py."""

import asyncio
import time

from textual.widgets import Input, TextArea
from textual.worker import WorkerState

from forge_tui.cockpit.base_app import BaseApp

PATIENCE = 60


class ScreenHost(BaseApp):
    """Shows the screen that `make` returns. `results` holds what it was dismissed with."""

    def __init__(self, make):
        super().__init__()
        self._make, self.results = make, []

    def on_mount(self):
        self.push_screen(self._make(), self.results.append)


def text_of(app):
    """What the front screen shows, as plain text."""
    return "\n".join(strip.text.rstrip() for strip in app.screen._compositor.render_strips())


def toasts(app):
    return [notice.message for notice in app._notifications]


async def until(pilot, condition):
    """Wait until `condition()` is true; or, given a string, until the screen shows it."""
    holds = (lambda: condition in text_of(pilot.app)) if isinstance(condition, str) else condition
    deadline = time.monotonic() + PATIENCE
    while not (value := holds()):
        assert time.monotonic() < deadline, f"Waited in vain for {condition!r}:\n{text_of(pilot.app)}"
        await asyncio.sleep(0.02)
    return value


async def settle(pilot):
    """Wait until no command is running and the screen has stopped changing."""

    def quiet():
        busy = (WorkerState.PENDING, WorkerState.RUNNING)
        return not any(each.state in busy and each.group != "watch" for each in pilot.app.workers)

    before = None
    while True:
        await until(pilot, quiet)
        await pilot.pause()
        if (now := text_of(pilot.app)) == before and quiet():
            return
        before = now


async def press(pilot, *keys):
    """Press each key once the one before has had all its effects."""
    for key in keys:
        await pilot.press(key)
        await settle(pilot)


async def write(pilot, text):
    """Put text into the focused box at once; key by key is slow."""
    box = pilot.app.focused
    box.insert(text) if isinstance(box, TextArea) else box.insert_text_at_cursor(text)
    await settle(pilot)


def steady_cursors(app):
    for screen in app.screen_stack:
        for box in (*screen.query(Input), *screen.query(TextArea)):
            box.cursor_blink = False
