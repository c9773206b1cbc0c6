"""Adds the fence to a sandbox: the words of its command line, its variables, and covers over sockets."""

import contextlib
import importlib.util
import os
import re
import stat
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from forge_tui.process import MARK, arguments
from forge_tui.sandbox import bubblewrap
from forge_tui.sandbox.fence import start
from forge_tui.sandbox.fence.policy import PROXY, Policy
from forge_tui.sandbox.view import View, within

_URL = f"http://{PROXY}"
_START = (sys.executable, "-I", "-S", os.path.realpath(start.__file__))
GIT_SETTINGS = (("http.proxy", _URL),)

# The tools' own names are here because they beat a proxy that a config file names.
_PROXY_VARIABLES = """
    HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy npm_config_proxy npm_config_https_proxy
    PIP_PROXY CARGO_HTTP_PROXY YARN_HTTP_PROXY YARN_HTTPS_PROXY
"""
_OWN_NETWORK = "--unshare-net"
_OWN_LOOPBACK = "localhost,.localhost,127.0.0.1,0.0.0.0,::1"
_NAMES_A_PROXY = re.compile(r"(?i)(?:^|_)(?:no)?proxy(?:_(?:user|pass)\w*)?$")
_JAVA_VARIABLES = ("MAVEN_OPTS", "GRADLE_OPTS")
_JAVA_OPTIONS = (
    *(f"-D{kind}.proxyHost={PROXY.name} -D{kind}.proxyPort={PROXY.port}" for kind in ("http", "https")),
    "-Daether.connector.http.useSystemProperties=true",
)
_JAVA_PROXY = re.compile(r"-Dhttps?\.(?:proxy|nonProxy)\S*")
_NAME_SERVICE = Path("/var/lib/sss/pipes/nss")


def prefix(policy: Policy, view: View, cwd: Path, terminal: bool) -> tuple[str, ...]:
    """What goes before the command. A listed port of the host's loopback appears on the private one."""
    local = (host for host in policy.listed() if host.port and host.address and host.address.is_loopback)
    places = dict.fromkeys(f"{host.name}/{host.port}" for host in (PROXY, *local))
    options = (_OWN_NETWORK, *view.arguments())
    sandbox = bubblewrap.prefix(options, cwd, terminal=terminal, starter=(*_START, "outside"))
    return (*sandbox, *_START, "inside", ",".join(places))


def is_fenced(pid: int) -> bool:
    """Whether this process is a sandbox that was started with the fence."""
    return _OWN_NETWORK in arguments(pid)


def variables(policy: Policy, env: Mapping[str, str]) -> dict[str, str]:
    """The environment with the fence's proxy in the place of the operator's, and the policy for `start`."""
    kept = {name: value for name, value in env.items() if not _NAMES_A_PROXY.search(name)}
    kept |= {name: _JAVA_PROXY.sub("", value) for name, value in kept.items() if _JAVA_PROXY.search(value)}
    h11 = importlib.util.find_spec("h11")
    imports = (Path(__file__).resolve().parents[3], Path(str(h11 and h11.origin)).parents[1])
    return {
        **kept,
        **dict.fromkeys(_PROXY_VARIABLES.split(), _URL),
        **dict.fromkeys(("NO_PROXY", "no_proxy"), _OWN_LOOPBACK),
        **{name: " ".join((kept.get(name, ""), *_JAVA_OPTIONS)).strip() for name in _JAVA_VARIABLES},
        "NODE_USE_ENV_PROXY": "1",
        start.POLICY: replace(policy, launch=env.get(MARK, "unmarked")).dump(),
        start.IMPORTS: os.pathsep.join(map(str, imports)),
    }


def cover_sockets(view: View, listed: Sequence[Path], ours: Sequence[Path]) -> None:
    """Hide the host's Unix sockets, which a network namespace does not stop, and even read-only are open.

    One stays if it is `listed` by its own path, or lies in a folder of `ours`.
    """
    for path in _bound_sockets():
        if path not in (*listed, _NAME_SERVICE) and not within(path, [folder.resolve() for folder in ours]):
            view.sealed.add(path)


def _bound_sockets() -> set[Path]:
    rows = (line.split(maxsplit=7) for line in Path("/proc/net/unix").read_bytes().splitlines())
    found = set()
    for name in {row[7] for row in rows if row[7:] and row[7].startswith(b"/")}:
        with contextlib.suppress(OSError):
            if stat.S_ISSOCK((path := Path(os.fsdecode(name))).stat().st_mode):
                found.add(path.resolve())
    return found
