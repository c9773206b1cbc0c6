"""What the first frame and the daemon's start must not wait for. The times are in `make bench`."""

import subprocess
import sys

import pytest

_NEVER_AT_ONCE = {
    "apprise",
    "git",
    "httpx",
    "libtmux",
    "mcp",
    "tomlkit",
    "watchfiles",
}


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("cockpit.launch", {"forge_tui.commands.gates", "forge_tui.engine.check_runs"}),
        ("cli.swarm", {"textual", "rich"}),
    ],
)
def test_heavy_packages_wait_until_they_are_used(module, unwanted):
    code = f"import sys, forge_tui.{module}; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True, timeout=120).split())
    assert f"forge_tui.{module}" in loaded
    assert not loaded & (unwanted | _NEVER_AT_ONCE)
