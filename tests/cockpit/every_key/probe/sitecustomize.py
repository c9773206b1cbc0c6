"""Runs inside the installed cockpit, and tells a test when it is at rest and what a full repaint shows.

Python loads it from PYTHONPATH. It imports nothing ahead of the program, so late imports stay late.
Each question is a line with the number of keys sent so far. Once those have had their effects, the
probe holds the UI still until it is told to go on, so no clock or poll can change the screen meanwhile.
"""

import contextlib
import json
import os
import socket
import sys
import threading
import time
import traceback
from concurrent.futures import CancelledError

PATIENCE = 60
PENDING = ("_dirty_widgets", "_callbacks", "_layout_required", "_scroll_required")


class Probe:
    def __init__(self, app, link):
        from textual import events

        self.app, self.link, self.keys, self.marks = app, link, 0, 0
        handle = app.on_event

        async def count(event):
            is_new = isinstance(event, events.Key | events.Paste) and not event.is_forwarded
            await handle(event)
            self.keys += is_new

        app.on_event = count

    async def answer(self, keys):
        import asyncio

        deadline, pause = time.monotonic() + PATIENCE, 0.005
        with self.app._context():
            while busy := self.keys < keys or next(self.unrest(), None):
                assert time.monotonic() < deadline, f"No rest after {self.keys} of {keys} keys: {busy}"
                await asyncio.sleep(pause)
                pause = min(pause * 1.3, 0.2)  # Each look takes the interpreter from a worker thread.
            self.report()
            if self.link.readline() == "repaint\n":
                self.repaint()
                self.report()
                self.link.readline()

    def unrest(self):
        """Yields whatever is about to change the screen."""
        app = self.app
        yield from (worker for worker in app.workers if not worker.is_finished and worker.group != "watch")
        if app._batch_count or app._resize_timer or not app.screen_stack or not awaits_mail(app):
            yield "the app"
        elif app.screen._repaint_required:
            yield "a repaint"
        for screen in reversed(app.screen_stack):
            yield from (f"{screen}.{name}" for name in PENDING if getattr(screen, name))
            for widget in screen.walk_children(with_self=True):
                if not awaits_mail(widget):
                    yield f"the messages of {widget}"
            if screen.styles.background.a == 1:  # Nothing behind it is seen.
                break

    def repaint(self):
        app = self.app
        for screen in app.screen_stack:
            for widget in screen.walk_children(with_self=True):
                widget._layout_cache.clear()
                widget._set_dirty()
        app._driver.write("\x1b[m\x1b[2J")
        update = app.screen._compositor.render_update(full=True, screen_stack=app._background_screens)
        app._display(app.screen, update)

    def report(self):
        """The title follows all that was drawn, so a terminal that shows it has the whole screen."""
        app, focused = self.app, self.app.focused
        self.marks += 1
        app._driver.write(f"\x1b]2;probe {self.marks}\x07")
        state = {
            "title": f"probe {self.marks}",
            "screens": [type(screen).__name__ for screen in app.screen_stack[1:]],
            "focus": type(focused).__name__,
            "takes_text": bool(focused and focused.check_consume_key("a", "a")),
        }
        print(json.dumps(state), file=self.link, flush=True)


def awaits_mail(node):
    queue = node._message_queue
    return queue.empty() and queue.ready_event._waiters and not node._next_callbacks


def serve(path):
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(path)
    link, probe = connection.makefile("rw"), None
    while keys := link.readline():
        probe = probe or Probe(sys.stderr.app, link)  # Textual's stand-in for stderr knows the app.
        answer = sys.modules["asyncio"].run_coroutine_threadsafe(probe.answer(int(keys)), probe.app._loop)
        with contextlib.suppress(CancelledError, ConnectionError):  # The cockpit or the test has ended.
            try:
                answer.result(PATIENCE + 5)
            except (AssertionError, TimeoutError) as error:
                stacks = ("".join(traceback.format_stack(it, 12)) for it in sys._current_frames().values())
                print(json.dumps({"error": "\n".join((repr(error), *stacks))}), file=link, flush=True)


if address := os.environ.pop("COCKPIT_PROBE", None):
    del os.environ["PYTHONPATH"]
    threading.Thread(target=serve, args=(address,), daemon=True).start()
