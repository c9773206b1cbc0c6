"""What is checked before a daemon starts. It is apart from the daemon, which is slow to import."""

from forge_tui.daemon import confinement, trust
from forge_tui.daemon.settings import Settings, load_settings
from forge_tui.daemon.swarmforge import leftovers
from forge_tui.daemon.workspace import Workspace
from forge_tui.errors import ConfigError
from forge_tui.repo.location import require_commits
from forge_tui.tmux.server import tmux_problem


def preflight(workspace: Workspace) -> Settings:
    """Everything that can be wrong before anything starts."""
    require_commits(workspace.git)
    settings = load_settings(workspace.root)
    if problem := tmux_problem():
        raise ConfigError(problem)
    if missing := settings.missing_programs(settings.pack):
        raise ConfigError("\n".join(missing))
    confinement.require(workspace, settings)
    leftovers.refuse_if_running(workspace.root)
    trust.require(workspace, trust.needed(workspace, settings))
    return settings
