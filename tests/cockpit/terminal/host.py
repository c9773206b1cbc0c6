"""The least app that shows a pane. Also run as a program, inside another tmux."""

import asyncio
import sys
import time
from pathlib import Path

from textual.app import App

from forge_tui.cockpit import themes
from forge_tui.cockpit.terminal import PaneHub, PaneView, install_key_parser
from forge_tui.tmux.server import Server


class Host(App):
    def __init__(self, server):
        super().__init__()
        self.hub = PaneHub(server)
        self.view = PaneView("a", self.hub)
        self.heard = []
        themes.load().apply(self, "dark")

    def compose(self):
        yield self.view

    def on_mount(self):
        self.view.typing = True

    def on_unmount(self):
        self.hub.close()

    def on_pane_view_released(self):
        self.heard.append("released")

    def on_pane_view_undelivered(self, message):
        self.heard.append(message.reason)

    def shown(self):
        return "\n".join(strip.text.rstrip() for strip in self.screen._compositor.render_strips())

    async def until(self, condition):
        deadline = time.monotonic() + 45
        while not condition():
            assert time.monotonic() < deadline, self.shown()
            await asyncio.sleep(0.02)

    async def sees(self, words):
        await self.until(lambda: words in self.shown())


if __name__ == "__main__":
    install_key_parser()
    Host(Server(Path(sys.argv[1]))).run()
