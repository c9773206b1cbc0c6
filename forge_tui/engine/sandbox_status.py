"""Says whether the project's code runs in a sandbox, and if not, why."""

import os
from dataclasses import dataclass

from forge_tui.config.project import FILE, Config, SandboxMode
from forge_tui.engine.fence import Fence
from forge_tui.engine.settings import Settings
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ConfigError
from forge_tui.pipeline.pack import Flow, Pack
from forge_tui.sandbox import bubblewrap
from forge_tui.text import one_line


@dataclass(frozen=True)
class SandboxStatus:
    obstacle: str | None
    """Why nothing is confined."""
    missing: tuple[str, ...] = ()
    """The entries of `sandbox_paths` that name nothing."""

    @property
    def confined(self) -> bool:
        return self.obstacle is None

    @property
    def sentence(self) -> str:
        if self.confined:
            remark = f" Not found, of sandbox_paths: {', '.join(self.missing)}." if self.missing else ""
            return f"Roles, checks and set-up commands run confined, under bubblewrap.{remark}"
        return f"Unconfined: {self.obstacle}. Gates stop mistakes, not a hostile process."


def status(workspace: Workspace, settings: Settings) -> SandboxStatus:
    """Find out whether commands are confined. The first call in a process tries bubblewrap once."""
    found = _status(workspace, settings.config, is_shared(settings.pack))
    if not (found.confined and settings.config.sandbox_paths):
        return found
    from forge_tui.sandbox.project import listed

    paths = listed(workspace.root, settings.config.sandbox_paths)
    return SandboxStatus(
        None, tuple(one_line(name) for name, path in paths.items() if not os.path.lexists(path))
    )


def require(workspace: Workspace, settings: Settings) -> None:
    """Refuse when a sandbox is required, or the network fence needs one, and there is none."""
    if settings.config.sandbox is SandboxMode.REQUIRED or Fence.of(workspace, settings.config):
        confines(workspace, settings.config, is_shared(settings.pack))


def is_shared(pack: Pack) -> bool:
    return pack.flow is Flow.SHARED


def _status(workspace: Workspace, config: Config, shared_flow: bool) -> SandboxStatus:
    if config.sandbox is SandboxMode.OFF:
        return SandboxStatus(f'{FILE} says sandbox = "off"')
    if shared_flow:
        return SandboxStatus("the shared flow has no sandbox")
    if (workspace.location.common_dir / "reftable").is_dir():
        return SandboxStatus("this repository keeps all refs in one reftable, which a sandbox cannot divide")
    return SandboxStatus(bubblewrap.obstacle())


def confines(workspace: Workspace, config: Config, shared_flow: bool) -> bool:
    found = _status(workspace, config, shared_flow)
    if config.sandbox is SandboxMode.REQUIRED and not found.confined:
        raise ConfigError(
            f'{FILE} says sandbox = "required", but {found.obstacle}. '
            'Remove that obstacle, or set sandbox = "auto" to run unconfined.'
        )
    if not found.confined and (fence := Fence.of(workspace, config)):
        raise ConfigError(
            f'{fence.source} says network = "listed", which needs the sandbox, but {found.obstacle}. '
            'Remove that obstacle, or set network = "open" there to run without a fence.'
        )
    return found.confined
