"""Works out whether a project's network is fenced, and which hosts each role and check may reach."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from forge_tui.agents.backend import Backend
from forge_tui.config.network import Network, user_network
from forge_tui.config.project import FILE, Config
from forge_tui.config.user import user_file
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline.hosts import Host, is_public
from forge_tui.sandbox.fence.ledger import Ledger
from forge_tui.sandbox.fence.policy import Policy
from forge_tui.sandbox.fence.routes import proxies_in


def ledger_of(workspace: Workspace) -> Ledger:
    return Ledger(workspace.state / "network")


@dataclass(frozen=True)
class Fence:
    workspace: Workspace
    config: Config
    user: Network

    @classmethod
    def of(cls, workspace: Workspace, config: Config) -> "Fence | None":
        """The fence that forge.toml or the user's config asks for. Neither can lift the other's."""
        user = user_network()
        return cls(workspace, config, user) if user.listed or config.network.listed else None

    @property
    def source(self) -> str:
        """The file that asks for it."""
        return str(user_file()) if self.user.listed else FILE

    @cached_property
    def allow_hosts(self) -> tuple[Host, ...]:
        """The user's, and those of the repository that the operator has trusted."""
        trusted = self.workspace.store.values.trusted
        own = (host for host in self.config.network.allow_hosts if trusted(trust_line(host)).get())
        return (*self.user.allow_hosts, *own)

    @cached_property
    def registries(self) -> tuple[Host, ...]:
        """They are read from the target branch, which no task can change before it lands."""
        from forge_tui.environments import registries
        from forge_tui.environments.tree import CommitTree

        git, environment = self.workspace.git, self.config.environment
        base = CommitTree(git.path, (self.config.target and git.tip(self.config.target)) or git.head())
        more = ["pyproject.toml"] if environment.python else []
        committed = _with_loopback(registries.of_commit(base))
        if self.user.listed:
            # Without trust, a repository must not open this machine or its network.
            committed = [host for host in committed if not host.address or is_public(host.address)]
        return tuple(dict.fromkeys((*_with_loopback(registries.of_operator(base, more)), *committed)))

    def for_checks(self) -> Policy:
        """The policy of checks, set-up commands and installs."""
        hosts = (*self.allow_hosts, *self.registries)
        return Policy(ledger_of(self.workspace), hosts, upstream=proxies_in(os.environ))

    def for_role(self, name: str, backend: Backend, env: Mapping[str, str]) -> Policy:
        hosts = (*backend_hosts(backend, env), *self.allow_hosts, *self.registries)
        return Policy(ledger_of(self.workspace), hosts, name, backend.hosts.quiet, proxies_in(os.environ))


def trust_line(host: Host) -> str:
    return f"network host: {host}"


def backend_hosts(backend: Backend, env: Mapping[str, str]) -> list[Host]:
    chosen = backend.hosts.chosen(env, Path(backend.records.folder(env)))
    return list(dict.fromkeys((*backend.hosts.own, *_with_loopback(chosen))))


def _with_loopback(hosts: Iterable[Host]) -> list[Host]:
    """Add the address that a setting means by `localhost`."""
    found = list(hosts)
    return found + [Host("127.0.0.1", host.port) for host in found if host.name == "localhost"]
