"""The home screen's main area: the panes or a preview, above the tabs."""

from importlib import import_module
from typing import TYPE_CHECKING

from textual.containers import Vertical
from textual.message import Message

from forge_tui.cockpit.base import Keyed
from forge_tui.cockpit.glyphs import line
from forge_tui.cockpit.home.dock import Dock
from forge_tui.cockpit.home.panes import Panes
from forge_tui.cockpit.home.subject import Subject
from forge_tui.engine.workspace import Workspace

if TYPE_CHECKING:
    from forge_tui.cockpit.home.preview import Preview


class MainArea(Keyed, Vertical):
    """The preview is imported in a thread when it is first wanted, and the panes stay until then."""

    DEFAULT_CSS = "MainArea { layers: default card; }"

    class Ready(Message):
        """A preview can be shown."""

    def __init__(self, workspace: Workspace, panes: Panes, dock: Dock) -> None:
        super().__init__(panes, dock, id="main")
        self._workspace, self._panes = workspace, panes
        self._preview: Preview | None = None
        self._importing = False
        self._keys = ""

    def show(self, subject: Subject | None, now: float, keys: str) -> bool:
        """Previews a subject, with `keys` as a hint under it. Returns whether the preview is in sight."""
        if self._preview is None:
            if subject and not self._importing:
                self._importing = True
                self.work(lambda: import_module("forge_tui.cockpit.home.preview"), self._add_preview)
            return False
        self._preview.display = subject is not None
        self._preview.show(subject, now)
        if keys != self._keys:
            self._keys, self._preview.border_subtitle = keys, line(keys)
        return subject is not None

    def _add_preview(self, _module: object) -> None:
        from forge_tui.cockpit.home.preview import Preview

        preview = Preview(self._workspace)
        preview.display = False

        async def mount() -> None:
            await self.mount(preview, after=self._panes)
            self._preview = preview
            self.post_message(self.Ready())

        self.run_worker(mount())
