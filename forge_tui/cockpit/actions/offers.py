"""What the keys do on a screen at this instant."""

from dataclasses import dataclass
from typing import Any

from textual.dom import DOMNode
from textual.screen import Screen

from forge_tui.cockpit.actions.action import Action, Scope, key_label


@dataclass(frozen=True)
class Offer:
    owner: DOMNode
    scope: Scope
    action: Action
    keys: tuple[str, ...]
    """As shown, after remapping. Empty while a text box or a nearer action takes them all."""
    why_not: str | None

    async def run(self) -> None:
        await self.owner.app.run_action(f"act('{self.action.name}')", self.owner)


def offers(screen: Screen[Any]) -> list[Offer]:
    """From the focused widget outwards."""
    keys: dict[tuple[DOMNode, str | None], list[str]] = {}
    for key, active in screen.active_bindings.items():
        keys.setdefault((active.node, active.binding.id), []).append(key_label(key))
    found = []
    for node in (screen.focused or screen).ancestors_with_self:
        for scope in getattr(node, "scopes", ()):
            for action in scope.actions:
                shown = tuple(keys.get((node, scope.id_of(action)), ()))
                found.append(Offer(node, scope, action, shown, node.why_not(action.name)))  # type: ignore[attr-defined]
    return found
