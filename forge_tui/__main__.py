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


def main() -> None:
    # Start-up makes much that lives for ever and little garbage, so collecting every 700 objects is waste.
    # The older generations keep a short leash, or their garbage would pile up over a day.
    gc.set_threshold(20_000, 2, 2)
    sys.exit(run(sys.argv[1:], _open_cockpit))


if __name__ == "__main__":
    main()
