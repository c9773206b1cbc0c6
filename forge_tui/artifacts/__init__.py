"""The files that a stage declares, kept beyond its worktree."""

from typing import TYPE_CHECKING

from forge_tui.lazy import on_first_use

if TYPE_CHECKING:
    from forge_tui.artifacts.artifact import Artifact, File, Kind, kind
    from forge_tui.artifacts.collecting import Collected, collect
    from forge_tui.artifacts.shelf import export, get, keep, listing, read, read_text
else:
    __getattr__ = on_first_use(
        __name__,
        artifact="Artifact File Kind kind",
        collecting="Collected collect",
        shelf="export get keep listing read read_text",
    )

__all__ = [
    "Artifact",
    "Collected",
    "File",
    "Kind",
    "collect",
    "export",
    "get",
    "keep",
    "kind",
    "listing",
    "read",
    "read_text",
]
