"""What the parts of a gate's screen share: its model, its form, and drawing both again."""

from textual.widgets import Static

from forge_tui.cockpit.actions.offers import key_of
from forge_tui.cockpit.actions.review import GATE
from forge_tui.cockpit.review import heading, tabs
from forge_tui.cockpit.review.form import Form
from forge_tui.cockpit.review.gate_model import GateModel
from forge_tui.cockpit.viewers.reading import Reading


class GateBase(Reading):
    SCOPE = GATE
    _model: GateModel | None = None
    _form: Form | None = None
    _project = ""
    _sending = False

    @property
    def model(self) -> GateModel:
        assert self._model, "why_not lets no action through before the gate has loaded"
        return self._model

    case = model  # Its name in the first release.

    def _redraw(self) -> None:
        words = heading.heading(self.model, self._project, key_of(self, GATE, "since"))
        self.query_one("#heading", Static).update(words)
        if self.deck:
            tabs.fill(self.deck, self.model)
