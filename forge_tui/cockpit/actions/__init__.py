"""The action table: one row for each thing that a key does.

It feeds the bindings, the footer, `?` help, the command palette, `[keys]` and docs/keys.md.
Each module of rows ends with `SCOPES`, and `table.py` gathers them.
`meanings.py` says which key each may have.
"""

from forge_tui.cockpit.actions.action import Action, Scope

__all__ = ["Action", "Scope"]
