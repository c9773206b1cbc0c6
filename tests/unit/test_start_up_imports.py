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
    "forge_tui.hosting.api",
}


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        (
            "cockpit.launch",
            {"textual.widgets._text_area", "forge_tui.tmux.client", "forge_tui.daemon.supervision.seats"},
        ),
        ("cli.swarm", {"textual", "rich", "forge_tui.daemon.desk.verbs"}),
    ],
)
def test_heavy_modules_wait_until_they_are_used(module, unwanted):
    code = f"import sys, forge_tui.{module}; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True, timeout=120).split())
    assert f"forge_tui.{module}" in loaded
    assert not loaded & (unwanted | _NEVER_AT_ONCE)


_DEFERRED = """
import dataclasses, sys, pytest
from forge_tui import lazy

lazy.defer_dataclass_methods()
compiled = []
sys.addaudithook(lambda event, details: event == "compile" and compiled.append(str(details[0])))
from forge_tui.pipeline.alert import Alert

def was_compiled():
    return any("def __hash__" in source for source in compiled)

assert was_compiled() == (sys.version_info >= (3, 13))
alert = Alert("dead", "coder", "it has gone")
other = dataclasses.replace(alert, subject="cleaner")
assert alert == dataclasses.replace(alert) != other and alert != "dead"
assert len({alert, dataclasses.replace(alert), other}) == 2 and was_compiled()
assert repr(alert).startswith("Alert(kind='dead', subject='coder'")
pytest.raises(dataclasses.FrozenInstanceError, setattr, alert, "kind", "stuck")
pytest.raises(dataclasses.FrozenInstanceError, delattr, alert, "kind")
"""


def test_a_dataclass_whose_methods_are_compiled_late_behaves_as_any_other():
    done = subprocess.run([sys.executable, "-c", _DEFERRED], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
