"""Shows a goal's plan at its gate, and asks for the changes to one of its tasks."""

from collections.abc import Callable, Mapping
from functools import partial

from textual.content import Content

from forge_tui.cockpit.glyphs import IDLE, line, plain
from forge_tui.cockpit.viewers import sheet
from forge_tui.cockpit.viewers.browser import BrowserEntry
from forge_tui.cockpit.viewers.fields import Questions
from forge_tui.commands import goal_plans
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline import plan_text
from forge_tui.pipeline.gate import Field
from forge_tui.pipeline.plan import Part, Plan
from forge_tui.text import count

_HINT = "Select a task in the list to read, edit or drop it."


def entries(plan: Plan) -> list[BrowserEntry]:
    """An entry for the whole graph, then one for each of its rows."""
    whole = line(f"All {count(len(plan), 'task')}")
    found = [BrowserEntry("graph", whole, lambda: sheet.plain(f"{plan_text.graph(plan)}\n\n{_HINT}"))]
    for row, part in zip(plan_text.rows(plan), plan, strict=True):
        label = Content.assemble(plain(row.removesuffix(part.name), IDLE), line(part.name))
        found.append(BrowserEntry(f"task {part.name}", label, partial(_details, plan, part), part))
    return found


def _details(plan: Plan, part: Part) -> sheet.Sheet:
    return sheet.plain(plan_text.details(plan, part))


class PartEditor(Questions):
    DEFAULT_CSS = """
    PartEditor .dialog { width: 100; max-width: 100%; }
    PartEditor Fields TextArea, PartEditor Fields TextArea:focus { min-height: 3; max-height: 5; }
    """

    def __init__(self, workspace: Workspace, gate_id: int, part: Part) -> None:
        fields = (
            Field("name", "Name", part.name),
            Field("after", "After", ", ".join(part.after)),
            Field("paths", "Paths", ", ".join(part.paths)),
            Field("text", "Text", part.text, multiline=True),
            Field("criteria", "Criteria, one a line", "\n".join(part.criteria), multiline=True),
        )
        readers: Mapping[str, Callable[[str], object]] = {
            "after": partial(_items, ","),
            "paths": partial(_items, ","),
            "criteria": partial(_items, "\n"),
        }

        def save(answers: dict[str, str]) -> str:
            typed = {it.name: answers[it.name] for it in fields if answers[it.name] != it.default}
            if changes := {key: readers.get(key, str)(text) for key, text in typed.items()}:
                workspace.run(goal_plans.edit, gate_id, part.name, **changes)
            return f'Changed "{part.name}".' if changes else "Nothing was changed."

        super().__init__(
            f"Edit {part.name}", "Put commas between names, and between paths.", fields, "Save", save
        )


def _items(separator: str, text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(separator))))
