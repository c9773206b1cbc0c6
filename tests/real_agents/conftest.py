"""Each test here runs again in a namespace whose only network is loopback, with an empty environment."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from tests.real_agents.accounts import BIN, CLIS
from tests.real_agents.model_server import ModelServer
from tests.real_agents.rig import Rig

INSIDE = "REAL_AGENTS_ISOLATED"
# The process namespace takes every CLI with it when the test ends, however it ends.
UNSHARE = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
UNSHARE += [] if os.getuid() == 0 else ["--user", "--map-root-user"]


def obstacle():
    if missing := [name for name in CLIS if not (BIN / name).exists()]:
        return f"{', '.join(missing)} not installed: run .ci/install-agents"
    if not shutil.which("unshare"):
        return "no `unshare` here: the real CLIs run only in a loopback-only network namespace"
    probe = subprocess.run([*UNSHARE, "true"], capture_output=True, text=True, timeout=30)
    return f"cannot make a network namespace: {probe.stderr.strip()}" if probe.returncode else None


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if INSIDE in os.environ or not pyfuncitem.get_closest_marker("real_agents"):
        return None
    if reason := obstacle():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    scratch = pyfuncitem.funcargs["tmp_path"]
    env = {INSIDE: "1", "PATH": f"{BIN}:{os.environ['PATH']}", "HOME": str(scratch), "LANG": "C.UTF-8"}
    again = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-m",
        "real_agents",
        "-p",
        "no:cacheprovider",
        "--tb=short",
    ]
    again += [f"--basetemp={scratch / 'in'}", pyfuncitem.nodeid]
    # The shell is process 1 there, and reaps orphans.
    argv = [*UNSHARE, "sh", "-c", '"$@"; exit $?', "sh", *again]
    done = subprocess.run(
        argv, cwd=pyfuncitem.config.rootpath, env=env, capture_output=True, text=True, timeout=230
    )
    if done.returncode:
        pytest.fail(done.stdout + done.stderr, pytrace=False)
    return True


@pytest.fixture
def model(tmp_path):
    """The scripted model server. Set its `script`."""
    if INSIDE not in os.environ:
        yield None
        return
    raise_loopback()
    with ModelServer() as server:
        yield server


def raise_loopback():
    set_flags, up = 0x8914, 0x1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))
    assert len(Path("/proc/net/route").read_text().splitlines()) <= 1, "this namespace has a way out"


@pytest.fixture
def rig(cli, model, tmp_path, home):
    """One real CLI in a linked worktree, not yet launched."""
    if model is None:
        yield None
        return
    with Rig(cli, model, tmp_path, home) as made:
        yield made
