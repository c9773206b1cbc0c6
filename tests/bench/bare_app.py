"""The least Textual app that shows a frame and echoes keys."""

from textual.app import App
from textual.widgets import Static


class Bare(App):
    def compose(self):
        yield Static("ready")

    def on_key(self, event):
        self.query_one(Static).update(event.character or "", layout=False)


if __name__ == "__main__":
    Bare().run()
