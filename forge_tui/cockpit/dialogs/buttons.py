"""A dialog's buttons. They are for the mouse: each has a key, so none takes focus or Enter."""

from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Button
from textual.widgets.button import ButtonVariant


def buttons(*choices: tuple[str, str, ButtonVariant]) -> Horizontal:
    """Each choice is a label, the name of the screen's action, and a look."""
    row = [
        Button(Content(label), variant, compact=True, action=f"screen.act('{action}')", id=action)
        for label, action, variant in choices
    ]
    for button in row:
        button.can_focus = False
        button.set_class(button.variant == "default", "-plain")
    return Horizontal(*row, classes="buttons")
