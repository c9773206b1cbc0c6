"""What the operator can do and see, shared by the cockpit and the CLI.

The home screen names these as `commands.roles` and so on, which imports none before its key is pressed.
"""

from typing import TYPE_CHECKING

from forge_tui.lazy import on_first_use

__all__ = ["checks", "cost", "mail", "roles", "swarm", "tasks"]

if TYPE_CHECKING:
    from forge_tui.commands import checks, cost, mail, roles, swarm, tasks
else:
    __getattr__ = on_first_use(__name__, **dict.fromkeys(__all__, ""))
