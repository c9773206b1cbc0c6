"""Writes docs/keys.md, which has one row for each meaning of a key."""

from collections.abc import Mapping

from forge_tui.cockpit.actions.action import Action, key_label
from forge_tui.cockpit.actions.meanings import MEANINGS, Meaning

_INTRODUCTION = """\
# Keys

A key means the same on every screen, and acts on the lit row. `?` lists the keys that work where you are.

To remap one, name its action in `~/.config/forge-tui/config.toml`.
Below, `{a,b}.c` stands for `a.c` and `b.c`.

```toml
[keys]
home.new_task = "+"
role.kill = ["X", "ctrl+k"]
```

One key for two actions that are active together is an error. If an update gives your key to another
action, the key stays yours, and `ctrl+p` reaches that action.

| Key | Means | Actions |
|---|---|---|
"""
_END = "\n`python -m tests.cockpit.key_reference` makes this page.\n"


def page(rows: Mapping[str, Action]) -> str:
    return "".join((_INTRODUCTION, *(_row(meaning, rows) for meaning in MEANINGS), _END))


def _row(meaning: Meaning, rows: Mapping[str, Action]) -> str:
    keys = meaning.keys.split(",")
    scopes_by_name: dict[str, list[str]] = {}
    for identity, action in rows.items():
        if meaning.covers(identity) and (meaning.only or action.keys.split(",")[0] in keys):
            scopes_by_name.setdefault(action.name, []).append(identity.partition(".")[0])
    names = (
        f"`{{{','.join(scopes)}}}.{name}`" if len(scopes) > 1 else f"`{scopes[0]}.{name}`"
        for name, scopes in scopes_by_name.items()
    )
    labels = [f"`{key_label(key)}`" for key in keys]
    shown = f"{labels[0]}-{labels[-1]}" if keys[0].isdigit() else " ".join(labels)
    words = f"{meaning.only}: {meaning.words}" if meaning.only else meaning.words
    return f"| {shown} | {words} | {' '.join(names)} |\n" if scopes_by_name else ""
