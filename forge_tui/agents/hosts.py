"""The hosts that an agent CLI needs behind the network fence."""

import contextlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from forge_tui.agents.definition import Definition
from forge_tui.config.network import read_hosts
from forge_tui.pipeline.hosts import Host

HOST_KEYS = ("hosts", "quiet_hosts", "host_variables", "host_files")
_BASE_URL = re.compile(r"""(?i)base_?url["']?[ \t]*[=:][ \t]*["']([^"'\s]+)""")


@dataclass(frozen=True)
class BackendHosts:
    own: tuple[Host, ...] = ()
    quiet: tuple[Host, ...] = ()
    """It asks for these and works without them, so their refusal is not reported."""
    variables: tuple[str, ...] = ()
    """The variables that hold the URL of another provider."""
    files: tuple[str, ...] = ()
    """The operator's settings that may hold a base URL, named from the CLI's folder or from `~`."""

    def chosen(self, env: Mapping[str, str], folder: Path) -> list[Host]:
        """The providers to which the operator has pointed the CLI."""
        urls = [env.get(name, "") for name in self.variables]
        for name in self.files:
            with contextlib.suppress(OSError, ValueError):
                lines = (folder / Path(name).expanduser()).read_text().splitlines()
                live = (line for line in lines if not line.lstrip().startswith(("#", "//")))
                urls += (url for line in live for url in _BASE_URL.findall(line))
        return [host for host in map(Host.of_url, urls) if host]


def read_backend_hosts(data: Definition) -> BackendHosts:
    """A table adds to the hosts of the backend that it extends."""
    own, quiet = (
        tuple(host for table in data.tables for host in read_hosts(table, key))
        for key in ("hosts", "quiet_hosts")
    )
    return BackendHosts(own, quiet, data.texts("host_variables"), data.texts("host_files"))
