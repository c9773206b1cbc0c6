"""The bare command. What is plainly wrong is said here, before the screen is taken over."""

import contextlib

from forge_tui.cli.registry import Invocation
from forge_tui.config.project import NoConfig
from forge_tui.daemon.core import preflight
from forge_tui.daemon.trust import Untrusted
from forge_tui.errors import ConfigError


def open_cockpit(call: Invocation) -> int:
    workspace = call.workspace
    if not call.interactive:
        preflight(workspace)
        raise ConfigError(
            "The cockpit needs a terminal. Use `forge-tui run` and `forge-tui status` without one."
        )
    # The cockpit has a screen for each of these.
    with contextlib.suppress(NoConfig, Untrusted):
        preflight(workspace)
    return call.open_cockpit(workspace)
