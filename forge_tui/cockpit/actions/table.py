"""Gathers every action, applies the user's `[keys]`, and writes the key reference."""

from collections.abc import Iterator, Mapping

from textual.keys import Keys, _character_to_key

from forge_tui.cockpit.actions import common, forge, home, other_screens, review
from forge_tui.cockpit.actions.action import NO_KEY, Scope, key_label
from forge_tui.cockpit.actions.released import RELEASED
from forge_tui.config.table import Table
from forge_tui.errors import suggest

SCOPES: tuple[Scope, ...] = (
    *home.SCOPES,
    *review.SCOPES,
    *other_screens.SCOPES,
    *forge.SCOPES,
    *common.SCOPES,
)
ROWS = {scope.id_of(action): action for scope in SCOPES for action in scope.actions}

_MODIFIERS = ("alt", "ctrl", "shift", "super")
_ALIASES = {"esc": "escape", "pgup": "pageup", "pgdn": "pagedown", "return": "enter"}
_NAMED = {key.value for key in Keys if key.value.isalnum()}


def keymap(user: Table) -> dict[str, str]:
    """Validates the user's `[keys]`, and returns them as Textual takes them."""
    found, places = {}, {}
    for identity, table, name in _entries(user.table("keys")):
        if identity not in ROWS:
            raise table.error(name, f'there is no action "{identity}". {_nearest(identity)}')
        if ROWS[identity].numbered:
            raise table.error(name, f'"{identity}" is on the digits, and cannot be remapped.')
        written = table.words(name) if isinstance(table.data[name], list) else (table.word(name),)
        keys = [_key_name(each) for each in written]
        if not keys or None in keys:
            wrong = next((each for each in written if _key_name(each) is None), "")
            raise table.error(
                name, f'"{wrong}" is not a key. Write one like "x", "?", "ctrl+k", "f2" or "enter".'
            )
        found[identity], places[identity] = ",".join(filter(None, keys)), (table, name)
    found |= _giving_way(found)
    for key, one, other in sorted(clashes(found) - clashes({})) if found else ():
        table, name = places.get(one) or places[other]
        raise table.error(name, f'"{key_label(key)}" would be both {one} and {other}. Remap one of them.')
    return found


def clashes(remapped: Mapping[str, str]) -> set[tuple[str, str, str]]:
    """Finds each key that two actions share while both can be active. Namesakes do the same, so they may."""
    found = set()
    for scope in SCOPES:
        owners: dict[str, list[str]] = {}
        for each in dict.fromkeys((*_outwards(scope), common.FILTER, common.EVERYWHERE)):
            for action in each.actions:
                identity = each.id_of(action)
                for key in set(remapped.get(identity, action.keys).split(",")) - {NO_KEY}:
                    earlier = owners.setdefault(key, [])
                    found |= {(key, one, identity) for one in earlier if ROWS[one].name != action.name}
                    earlier.append(identity)
    return found


def reference() -> str:
    """The text of docs/keys.md."""
    from forge_tui.cockpit.actions.reference import page

    return page(ROWS)


def _giving_way(chosen: Mapping[str, str]) -> dict[str, str]:
    """Returns the keys left to each action whose key is newer than the first release, and is the user's."""
    left: dict[str, str] = {}
    for key, *rivals in clashes(chosen) - clashes({}) if chosen else ():
        for identity in rivals:
            if identity not in chosen and key_label(key) not in RELEASED.get(identity, ()):
                keys = left.get(identity, ROWS[identity].keys).split(",")
                left[identity] = ",".join(each for each in keys if each != key) or NO_KEY
    return left


def _entries(keys: Table) -> Iterator[tuple[str, Table, str]]:
    """Yields each entry of `[keys]`, whether it is written `home.zoom = "Z"` or `"home.zoom" = "Z"`."""
    for name, value in keys.data.items():
        if isinstance(value, Mapping):
            yield from ((f"{name}.{inner}", keys.table(name), inner) for inner in value)
        else:
            yield name, keys, name


def _nearest(identity: str) -> str:
    hint = suggest(identity, ROWS)
    return hint if hint.startswith("Did") else "docs/keys.md lists them."


def _key_name(written: str) -> str | None:
    *held, last = [*written[:-1].split("+")[:-1], "+"] if written.endswith("+") else written.split("+")
    held = sorted(each.lower() for each in held)
    if len(last) == 1:
        name = _character_to_key(last.lower() if "ctrl" in held else last)
    else:
        name = _ALIASES.get(last.lower(), last.lower())
        if not name or not (name in _NAMED or len(key_label(name)) == 1):
            return None
    return "+".join((*held, name)) if set(held) <= set(_MODIFIERS) else None


def _outwards(scope: Scope | None) -> Iterator[Scope]:
    while scope:
        yield scope
        scope = scope.within
