"""A terminal cockpit for a team of coding agents. `__all__` is the supported Python API.

The helper imports this package on every call, so those names are loaded only when one is first used.
"""

import sys

from forge_tui._compat import OldPaths
from forge_tui.version import VERSION

__version__ = VERSION
__all__ = [
    "CannotMeasure",
    "Context",
    "Event",
    "Finding",
    "ForgeError",
    "Gate",
    "NotApplicable",
    "Project",
    "Result",
    "Status",
    "Table",
    "Task",
    "WaitOutcome",
    "WaitResult",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from forge_tui.api import (
        CannotMeasure,
        Context,
        Event,
        Finding,
        ForgeError,
        Gate,
        NotApplicable,
        Project,
        Result,
        Status,
        Table,
        Task,
        WaitOutcome,
        WaitResult,
    )
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'forge_tui' has no attribute {name!r}")
        from forge_tui import api

        return getattr(api, name)


sys.meta_path.insert(0, OldPaths)
