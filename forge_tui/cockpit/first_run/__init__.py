"""What stands between a repository and its first task: a config, and trust in it."""

from forge_tui.cockpit.first_run.setup import SetupScreen
from forge_tui.cockpit.first_run.trust import TrustScreen

__all__ = ["SetupScreen", "TrustScreen"]
