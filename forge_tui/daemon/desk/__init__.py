"""Answering what agents ask through their outboxes."""

from typing import TYPE_CHECKING

from forge_tui.lazy import on_first_use

if TYPE_CHECKING:
    from forge_tui.daemon.desk import verbs
else:
    __getattr__ = on_first_use(__name__, verbs="")

__all__ = ["verbs"]
