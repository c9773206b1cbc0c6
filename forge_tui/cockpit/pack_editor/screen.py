"""The screen that lists the packs, and creates, copies, imports and exports them."""

from collections.abc import Callable
from pathlib import Path

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.events import ScreenResume
from textual.widgets import OptionList, Static

from forge_tui.cockpit.actions.other_screens import PACKS
from forge_tui.cockpit.base import KeyFooter
from forge_tui.cockpit.choices import Choices, ListPage, heading
from forge_tui.cockpit.dialogs import Prompt
from forge_tui.cockpit.first_run.trust import TrustScreen
from forge_tui.cockpit.glyphs import line, plain
from forge_tui.cockpit.pack_editor.diagram import Diagram
from forge_tui.cockpit.pack_editor.editor import Editor
from forge_tui.cockpit.pack_editor.summary import Summary, summaries
from forge_tui.commands import pack_save, pack_share, packs
from forge_tui.commands.packs import PackDraft
from forge_tui.config.project import Config
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError


class PackScreen(ListPage[None]):
    SCOPE = PACKS
    DEFAULT_CSS = """
    PackScreen #packs { width: 30; }
    PackScreen Diagram { margin: 1 0; }
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._root = workspace.root
        self._packs: dict[str, Summary] = {}
        self._list: Choices[str] = Choices("packs", "panel")
        self._wanted: str | None = None

    def compose(self) -> ComposeResult:
        yield Static(heading("Packs", "the stages that a task goes through"), classes="top")
        with Horizontal():
            yield self._list
            with VerticalScroll(id="detail", classes="panel"):
                yield Static(id="description")
                yield Diagram()
                yield Static(id="stages")
        yield KeyFooter()

    def on_screen_resume(self, event: ScreenResume) -> None:
        self._load()

    @property
    def _name_selected(self) -> str:
        return self._list.selected or ""

    def why_not(self, action: str) -> str | None:
        it = self._packs.get(self._name_selected)
        if action not in ("open", "copy", "default", "trust", "export"):
            return None
        if it is None:
            return "No pack is selected."
        if action in ("default", "export") and it.listed.problem:
            return "The pack is invalid. Repair it first."
        if action == "default" and it.listed.default:
            return "It is the default already."
        return "None of its commands waits for trust." if action == "trust" and not it.untrusted else None

    def action_back(self) -> None:
        self.dismiss()

    def action_open(self) -> None:
        name = self._name_selected
        self._edit(lambda: packs.open_draft(self._root, name))

    def action_new(self) -> None:
        self._start("Name the new pack", None)

    def action_copy(self) -> None:
        self._start(f"Name the copy of {self._name_selected}", self._name_selected)

    def action_default(self) -> None:
        name = self._name_selected

        def done(_: object) -> None:
            self.app.notify(f"New tasks use {name}.")
            self._load()

        self.work(lambda: pack_save.make_default(self._root, name), done)

    def action_trust(self) -> None:
        self.app.push_screen(TrustScreen(self.workspace))

    def action_export(self) -> None:
        name = self._name_selected

        def export(file: str) -> str:
            pack_share.write_export(self._path(file), pack_share.export_text(self._root, name)[1])
            return f"Wrote {file}."

        file = pack_share.file_name(Path(name).name)
        hint = "The file to write, from the repository's root."
        self.app.push_screen(Prompt(f"Export {name}", hint, text=file, verb="Export", submit=export))

    def action_import(self) -> None:
        taken: list[str] = []

        def take_in(file: str, name: str | None = None) -> str | None:
            try:
                pack, _ = pack_share.import_pack(self._root, self._path(file), name)
            except pack_share.NameTaken as error:
                if name:
                    raise ForgeError(f'There is a pack "{name}" too. Choose another name.') from None
                taken.append(error.name)
                return None
            self._wanted = pack.name
            return f"Imported {pack.name}."

        def rename(file: str | None) -> None:
            if file and taken:
                title, hint = f'There is a pack "{taken[0]}" already', "Give this one another name."
                self.app.push_screen(
                    Prompt(
                        title,
                        hint,
                        verb="Import",
                        submit=lambda name: take_in(file, name.strip() or taken[0]),
                    )
                )

        hint = "An exported file or a pack's folder. Its commands are not trusted."
        self.app.push_screen(Prompt("Import a pack", hint, verb="Import", submit=take_in), rename)

    def _path(self, typed: str) -> Path:
        typed = typed.strip()
        return Path.home() / typed[2:] if typed.startswith("~/") else self._root / typed

    def _start(self, title: str, source: str | None) -> None:
        def draft(name: str) -> PackDraft:
            return pack_save.new_draft(self._root, name.strip(), source)

        box = Prompt(title, "Nothing is written until you save it.", verb="Create", submit=draft)
        self.app.push_screen(box, lambda name: self._edit(lambda: draft(name)) if name else None)

    def _edit(self, read: Callable[[], PackDraft]) -> None:
        def gather() -> tuple[PackDraft, Config, list[str]]:
            config = packs.config_at(self._root)
            return read(), config, packs.agent_names(config)

        def closed(name: str | None) -> None:
            self._wanted = name

        self.work(gather, lambda it: self.app.push_screen(Editor(self.workspace, *it), closed), latest="edit")

    def _load(self) -> None:
        self.work(lambda: summaries(self.workspace), self._loaded, self._list.fail, latest="load")

    def _loaded(self, found: dict[str, Summary]) -> None:
        default = next((name for name, it in found.items() if it.listed.default), None)
        wanted = self._wanted or self._list.selected or default
        self._packs, self._wanted = found, None
        self._list.show([(name, it.row) for name, it in found.items()], wanted)
        self._draw()

    @on(OptionList.OptionHighlighted)
    def _draw(self) -> None:
        if it := self._packs.get(self._name_selected):
            self.query_one("#detail").border_title = line(it.title)
            self.query_one("#description", Static).update(
                plain(it.listed.pack.description if it.listed.pack else "")
            )
            self.query_one(Diagram).show(it.steps)
            self.query_one("#stages", Static).update(it.body)
        self.refresh_bindings()
