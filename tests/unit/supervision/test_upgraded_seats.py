from forge_tui.agents.backend import load_backends
from forge_tui.config.project import RoleSettings
from forge_tui.pipeline.permissions import Permissions
from forge_tui.seats.launch_config import LaunchConfig


def test_a_launch_has_the_digest_that_the_first_release_stored():
    """With another one, a role that is at work during an upgrade would lose its conversation."""
    claude, allowed = load_backends({})["claude"], ("make test",)
    launch = LaunchConfig(
        claude, RoleSettings(), "Do it.", "", Permissions.ALLOWLIST, allowed, True, ("memory_get",)
    )
    assert launch.digest == "161f156d488d9f0b"
