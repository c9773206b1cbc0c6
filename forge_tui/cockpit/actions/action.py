"""Defines `Action`, one thing that a key does, and `Scope`, the actions of one screen or widget."""

from dataclasses import dataclass

from textual.binding import Binding, BindingType
from textual.keys import key_to_character

NO_KEY = "unbound"
"""Stands for the key of an action that only the palette reaches."""
_SHOWN = {
    NO_KEY: "ctrl+p",
    **{"escape": "esc", "space": "space", "enter": "enter", "tab": "tab", "backspace": "backspace"},
    **{"plus": "+", "minus": "-", "slash": "/", "at": "@", "backslash": "\\", "underscore": "_"},
    **{"up": "↑", "down": "↓", "left": "←", "right": "→", "pageup": "pgup", "pagedown": "pgdn"},
}


@dataclass(frozen=True)
class Action:
    name: str
    """It runs the owner's `action_<name>`, unless the owner's `why_not(name)` gives a reason."""
    keys: str
    """Textual's key names, with commas between them. The first is the one shown."""
    label: str
    """A word or two in lower case, for the footer."""
    help: str
    """One sentence, for help, the palette and the key reference."""
    footer: bool = False
    """Shown in the footer while it works. Earlier rows win when the footer is narrow."""
    priority: bool = False
    """It is tried before the focused widget sees the key."""
    numbered: bool = False
    """Its keys are digits, and the action is given the one pressed. It cannot be remapped."""
    spare: int = 0
    """If not 0, it is shown in the room that the others leave in the footer. The lowest number goes first."""


@dataclass(frozen=True)
class Scope:
    """The actions of one screen or widget. `[keys]` names each as `<scope>.<action>`."""

    name: str
    title: str
    actions: tuple[Action, ...]
    within: "Scope | None" = None
    """For a widget, the scope of its screen. Remapping may not make their keys clash."""
    about: str = ""
    """The name of the scope whose rows it acts on. The footer shows its keys only while one is lit."""

    def id_of(self, action: Action) -> str:
        return f"{self.name}.{action.name}"

    def bindings(self) -> list[BindingType]:
        found: list[BindingType] = []
        for row in self.actions:
            for keys in row.keys.split(",") if row.numbered else (row.keys,):
                call = f"act('{row.name}', {keys})" if row.numbered else f"act('{row.name}')"
                found.append(Binding(keys, call, row.label, False, priority=row.priority, id=self.id_of(row)))
        return found


def key_label(key: str) -> str:
    """A key as a person writes it: `?` for `question_mark`."""
    *modifiers, name = key.split("+") if len(key) > 1 else (key,)
    character = key_to_character(name) or ""
    shown = _SHOWN.get(name) or (character if character and character.isprintable() else name)
    return "+".join((*modifiers, shown))
