"""A pytest plugin that starts pytest once and forks it for each run.

It is copied out and loaded by the project's own Python, so it uses nothing of forge-tui. The fork
comes before any conftest or project module is imported: each run reads the code as it is on disk.
"""

import contextlib
import gc
import json
import os
import resource
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

_request: dict[str, Any] = {}


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests() -> Iterator[None]:
    address = os.environ.pop("FORGE_MUTATION_SOCKET", None)
    if address:
        if threading.active_count() > 1 or _project_is_imported():
            sys.exit("a plugin has already started a thread or imported the project")
        _serve(address)
    yield


def pytest_configure(config: pytest.Config) -> None:
    if _request.get("only"):
        config.args = [str(config.rootpath / _request["only"])]


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if _request and report.failed:
        with open(_request["failed"], "w", encoding="utf-8") as file:  # noqa: PTH123
            file.write(report.nodeid.partition("::")[0])


def _project_is_imported() -> bool:
    root = Path.cwd().resolve()
    files = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
    paths = (Path(file).resolve() for file in files if isinstance(file, str))
    tools = Path(sys.prefix).resolve(), Path(__file__).resolve().parent
    own = [folder for folder in tools if root in folder.parents]
    return any(root in path.parents and not any(folder in path.parents for folder in own) for path in paths)


def _serve(address: str) -> None:
    """Returns only in a forked child, which goes on as an ordinary pytest."""
    gc.freeze()
    with socket.socket(socket.AF_UNIX) as link, link.makefile("rb") as requests:
        link.connect(address)
        for line in requests:
            sys.stdout.flush()
            sys.stderr.flush()
            pid = os.fork()
            if pid == 0:
                _become(json.loads(line))
                return
            link.sendall(b"%d\n" % pid)
            code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            with contextlib.suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
            link.sendall(b"%d\n" % code)
    os._exit(0)


def _become(request: dict[str, Any]) -> None:
    _request.update(request)
    os.setsid()
    output = os.open(request["output"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.close(output)
    if request["cpu"]:
        with contextlib.suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_CPU, (request["cpu"], request["cpu"]))
