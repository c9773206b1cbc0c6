"""The short form that adds a task to any listed project. A project's own cockpit has the full one."""

from collections.abc import Sequence

from textual.widgets import Input

from forge_tui.cockpit.dialogs import Confirm
from forge_tui.cockpit.viewers.fields import Questions
from forge_tui.commands import tasks
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline.gate import Field
from forge_tui.text import one_line


class ProjectTask(Questions):
    DEFAULT_CSS = """
    ProjectTask .dialog { width: 84; }
    ProjectTask Fields TextArea, ProjectTask Fields TextArea:focus { min-height: 5; max-height: 7; }
    """

    def __init__(self, project: str, workspace: Workspace, packs: Sequence[str]) -> None:
        """The first of `packs` is the project's default."""
        default = next(iter(packs), "")
        fields = (
            Field("name", "Name"),
            Field("text", "What is to be done?", multiline=True),
            Field("pack", "Pack", default, tuple(packs)),
        )

        def add(answers: dict[str, str]) -> str:
            text, pack = answers["text"], answers["pack"]
            name = answers["name"].strip() or one_line(text.strip().partition("\n")[0].lstrip("# "), 40)
            task = workspace.run(tasks.add, name, text, pack=None if pack == default else pack)
            return f'Added "{task.name}" to {project}.'

        hint = "Without a name, it is called after its first line."
        super().__init__(f"New task in {project}", hint, fields, "Add", add)

    def on_input_submitted(self, event: Input.Submitted | None = None) -> None:
        """Goes on to the text, where the base class would send the form."""
        if event:
            event.prevent_default()
        self.focus_next()

    def action_cancel(self) -> None:
        if self._fields.changed.keys() - {"pack"}:
            self.app.push_screen(
                Confirm("Discard this task?", "What you typed is lost.", "Discard", self.close)
            )
        else:
            self.close()
