"""Builds the input boxes for a gate's fields, or for a dialog's questions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widgets import Input, Select, Static, TextArea

from forge_tui.cockpit.actions.action import Action
from forge_tui.cockpit.actions.review import QUESTIONS
from forge_tui.cockpit.base import Dialog, KeyFooter
from forge_tui.cockpit.dialogs.buttons import buttons
from forge_tui.cockpit.glyphs import line, plain
from forge_tui.pipeline.gate import Field
from forge_tui.text import clean

Box = Input | TextArea | Select[str]


class Fields(VerticalScroll, can_focus=False):
    DEFAULT_CSS = """
    Fields {
        height: auto;
        .row { height: auto; }
        .label { color: $foreground 70%; padding-right: 2; }
        .row:focus-within .label { color: $primary; text-style: bold; }
        Input, Select { width: 1fr; background: $panel; }
        Select > SelectCurrent { background: $panel; padding: 0; }
        TextArea, TextArea:focus {
            height: auto; min-height: 6; max-height: 100%; padding: 0 1;
            border: round $panel-lighten-2; background: $background; border-title-color: $foreground 70%;
        }
        TextArea:focus { border: round $primary; border-title-color: $primary; border-title-style: bold; }
    }
    """

    def __init__(self, fields: Sequence[Field], typed: Mapping[str, str]) -> None:
        super().__init__()
        self.boxes = {field: _box(field, typed.get(field.name, field.default)) for field in fields}

    def compose(self) -> ComposeResult:
        labels = {field: line(field.label + " (a number)" * field.numeric) for field in self.boxes}
        short = [labels[field].plain for field, box in self.boxes.items() if not isinstance(box, TextArea)]
        for field, box in self.boxes.items():
            if isinstance(box, TextArea):
                box.border_title = labels[field]
                yield box
            else:
                label = Static(labels[field], classes="label")
                label.styles.width = min(46, 2 + max(map(cell_len, short)))
                yield Horizontal(label, box, classes="row")

    @property
    def answers(self) -> dict[str, str]:
        return {field.name: _value(box) for field, box in self.boxes.items()}

    @property
    def changed(self) -> dict[str, str]:
        """The answers that the operator changed. The others are left out, so their exact defaults apply."""
        answers = self.answers
        return {f.name: answers[f.name] for f in self.boxes if answers[f.name] != clean(f.default)}


class Questions(Dialog[None]):
    """Asks for some fields. `submit` runs in a worker, and returns a toast or raises to keep it open."""

    SCOPE = QUESTIONS
    DEFAULT_CSS = "Questions .hint { margin-bottom: 1; color: $idle; }"

    def __init__(
        self,
        title: str,
        hint: str,
        fields: Sequence[Field],
        verb: str,
        submit: Callable[[dict[str, str]], str],
    ) -> None:
        super().__init__()
        self._title, self._hint, self._verb, self._submit = title, hint, verb, submit
        self._fields, self._sending = Fields(fields, {}), False

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = line(self._title)
            yield Static(plain(self._hint), classes="hint")
            yield self._fields
            yield Static(classes="problem")
            yield buttons((self._verb, "submit", "primary"), ("Cancel", "cancel", "default"))
        yield KeyFooter()

    def reworded(self, action: Action) -> Action:
        return replace(action, label=self._verb.lower()) if action.name == "submit" else action

    def on_input_submitted(self) -> None:
        self.action_submit()

    def action_submit(self) -> None:
        if not self._sending:
            self._sending, answers = True, self._fields.answers
            self.work(lambda: self._submit(answers), self._sent, self._refused)

    def action_cancel(self) -> None:
        self.close()

    def _sent(self, said: str) -> None:
        self.app.notify(said)
        self.close()

    def _refused(self, problem: str) -> None:
        self._sending = False
        self.complain(problem)


def _box(field: Field, value: str) -> Box:
    if field.choices:
        options, known = [(line(choice), choice) for choice in field.choices], value in field.choices
        return Select(options, value=value if known else Select.NULL, allow_blank=not known, compact=True)
    if field.multiline or "\n" in value:
        return TextArea(clean(value), highlight_cursor_line=False)
    return Input(clean(value), compact=True)


def _value(box: Box) -> str:
    if isinstance(box, TextArea):
        return box.text
    return box.value if isinstance(box.value, str) else ""
