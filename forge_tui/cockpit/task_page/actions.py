"""Carries out the keys of a task's page. Each runs in a worker and returns a sentence for a toast."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from forge_tui import artifacts
from forge_tui.artifacts import Artifact
from forge_tui.cockpit.viewers.opener import open_outside
from forge_tui.commands import by_hand, checks, issues, setup
from forge_tui.commands.artifacts import folder as artifact_folder
from forge_tui.commands.overview import view_of_task
from forge_tui.engine.settings import load_settings
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ConfigError, ForgeError
from forge_tui.pipeline.gate import Field
from forge_tui.text import one_line


@dataclass(frozen=True)
class TaskActions:
    workspace: Workspace
    task_id: int

    @property
    def folder(self) -> Path:
        return artifact_folder(self.workspace)

    def rerun(self, check: str | None) -> str:
        checks.rerun(self.workspace, self._live_name(), check)
        return f"Running {check or 'the checks'} again."

    def override(self, check: str, reason: str) -> str:
        checks.override(self.workspace, self._live_name(), check, reason)
        return f"Let {check} through."

    def checkout(self) -> Path:
        return by_hand.checkout(self.workspace, self._live_name())

    def hand_back(self) -> str:
        by_hand.hand_back(self.workspace, self._live_name())
        return "Handed back your last commit."

    def open(self, artifact: Artifact) -> str:
        copies = self.workspace.state / "opened" / str(artifact.id)
        open_outside(str(artifacts.export(self.folder, artifact, copies, overwrite=True)))
        return f"Opened a copy of {artifact.path}."

    def save(self, artifact: Artifact, destination: str) -> str:
        try:
            folder = Path(destination.strip()).expanduser()
        except RuntimeError as error:
            raise ConfigError(f"There is no home folder for {destination}. Give a full path.") from error
        if not folder.is_absolute():
            raise ConfigError("Give the folder's full path, or one that starts with ~.")
        return f"Saved {artifacts.export(self.folder, artifact, folder)}"

    def follow_up_fields(self, artifact: Artifact) -> tuple[Field, ...]:
        default = load_settings(self.workspace.root).config.pack
        packs = tuple(dict.fromkeys((default, *setup.pack_choices(self.workspace))))
        return Field("name", "Name", one_line(f"follow up {artifact.task}")), Field(
            "pack", "Pack", default, packs
        )

    def follow_up(self, artifact: Artifact, answers: Mapping[str, str]) -> str:
        name = answers["name"].strip()
        task = issues.of_artifact(self.workspace, artifact.id).add(self.workspace, name, answers["pack"])
        return f"Added {task.name}."

    def _live_name(self) -> str:
        """Returns the task's name for a command. It fails once the task has ended, since names are reused."""
        task = view_of_task(self.workspace, self.task_id).task
        if not task.live:
            raise ForgeError(f'Task "{task.name}" has ended: it is {task.phase}.')
        return task.name
