"""A pack: an ordered list of stages."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class StageKind(StrEnum):
    ROLE = "role"
    GATE = "gate"
    ACTION = "action"


class Receive(StrEnum):
    TASK = "task"
    BATCH = "batch"


class OnNoChange(StrEnum):
    PASS = "pass"
    CLOSE = "close"


class MemoryAccess(StrEnum):
    OFF = "off"
    READ = "read"
    WRITE = "write"


ACTIONS = ("merge", "verify")
FORMS: tuple[str, ...] = ()
"""Gates that the daemon prepares before they open, because their fields come from git or the host."""


@dataclass(frozen=True)
class Stage:
    kind: StageKind
    name: str
    prompt: str = ""
    """All that the role reads: the constitution, then its own part."""
    agent: str = ""
    model: str = ""
    checks: tuple[str, ...] = ()
    owns: tuple[str, ...] | None = None
    protects: tuple[str, ...] = ()
    read_only: bool = False
    receive: Receive = Receive.TASK
    self_audit: bool = True
    on_no_change: OnNoChange = OnNoChange.PASS
    no_change_paths: tuple[str, ...] = ()
    max_failures: int = 3
    max_returns: int = 3
    feedback_on_stop: bool = False
    artifacts: tuple[str, ...] = ()
    optional_artifacts: tuple[str, ...] = ()
    memory: MemoryAccess = MemoryAccess.READ
    require_memory_search: bool = False

    @property
    def is_role(self) -> bool:
        return self.kind is StageKind.ROLE


@dataclass(frozen=True)
class Pack:
    name: str
    stages: tuple[Stage, ...]
    version: str = "1"
    description: str = ""
    checks: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Each check's settings: the pack's defaults under the project's own."""

    @property
    def roles(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(stage.name for stage in self.stages if stage.is_role))

    @property
    def all_checks(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for stage in self.stages for name in stage.checks))

    @property
    def batches(self) -> bool:
        """Whether tasks may travel together. Those bound for a pull request go alone."""
        return not any(stage.name == "publish" and not stage.is_role for stage in self.stages)

    def next_role(self, after: int) -> str | None:
        return next((stage.name for stage in self.stages[after + 1 :] if stage.is_role), None)

    def stage_of(self, role: str, before: int) -> int | None:
        """The role's latest turn before a stage."""
        turns = [n for n, stage in enumerate(self.stages[:before]) if stage.is_role and stage.name == role]
        return turns[-1] if turns else None

    def author_before(self, before: int) -> int | None:
        """Who reworks what a stage refused: the nearest role that may write, else the nearest role."""
        turns = [n for n, stage in enumerate(self.stages[:before]) if stage.is_role]
        writers = [n for n in turns if not self.stages[n].read_only]
        return (writers or turns)[-1] if turns else None
