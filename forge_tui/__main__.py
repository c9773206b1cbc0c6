"""The `forge-tui` program: the command line, with the cockpit behind its bare form."""

import contextlib
import gc
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from forge_tui import malloc_tuning

if TYPE_CHECKING:
    from forge_tui.engine.workspace import Workspace


@contextlib.contextmanager
def _importing() -> Iterator[None]:
    """What imports make lasts, so looking for garbage among it would only delay the start."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _open_cockpit(workspace: "Workspace | Path", *, demo: bool = False) -> int:
    malloc_tuning.share_between_threads()
    if isinstance(workspace, Path):
        from forge_tui.cockpit.forge import open_forge

        return open_forge(workspace)
    with _importing():
        from forge_tui.cockpit.launch import open_cockpit

    return open_cockpit(workspace, demo=demo)


def main() -> None:
    with _importing():
        from forge_tui.cli.main import run

    sys.exit(run(sys.argv[1:], _open_cockpit))


if __name__ == "__main__":
    main()
