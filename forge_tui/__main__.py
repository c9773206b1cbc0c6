"""The `forge-tui` program: the command line, with the cockpit behind its bare form."""

import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from forge_tui.cli.main import run

if TYPE_CHECKING:
    from forge_tui.daemon.workspace import Workspace


def _open_cockpit(workspace: "Workspace | Path", *, demo: bool = False) -> int:
    if isinstance(workspace, Path):
        from forge_tui.cockpit.forge import open_forge

        return open_forge(workspace)
    from forge_tui.cockpit.launch import open_cockpit

    return open_cockpit(workspace, demo=demo)


def _settle(*_: object) -> None:
    """In place of the first collection: what start-up made lives for ever, and need never be looked at."""
    gc.callbacks.remove(_settle)
    gc.freeze()
    # The older generations keep a short leash, or their garbage would pile up over a day.
    gc.set_threshold(20_000, 2, 2)


def main() -> None:
    gc.set_threshold(150_000)
    gc.callbacks.append(_settle)
    try:
        sys.exit(run(sys.argv[1:], _open_cockpit))
    finally:
        # The last collection closes the database, which folds its log into it.
        gc.callbacks.clear()
        gc.unfreeze()


if __name__ == "__main__":
    main()
