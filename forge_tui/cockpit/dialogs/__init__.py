"""Small dialogs that any screen may push. Their text boxes and buttons are slow to import."""

from typing import TYPE_CHECKING

from forge_tui.lazy import on_first_use

if TYPE_CHECKING:
    from forge_tui.cockpit.dialogs.confirm import Confirm
    from forge_tui.cockpit.dialogs.picker import Choice, Picker
    from forge_tui.cockpit.dialogs.prompt import Prompt
    from forge_tui.cockpit.dialogs.reader import Reader
else:
    __getattr__ = on_first_use(
        __name__, confirm="Confirm", picker="Choice Picker", prompt="Prompt", reader="Reader"
    )

__all__ = ["Choice", "Confirm", "Picker", "Prompt", "Reader"]
