"""A pack: an ordered list of stages."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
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


class Flow(StrEnum):
    ISOLATED = "isolated"
    SHARED = "shared"


class Back(StrEnum):
    NONE = "forward-only"
    ONE = "back-one"
    ALL = "back-all"


ACTIONS = ("merge", "verify", "publish", "feedback")
FORMS = ("branch", "pr", "cleanup", "post")
"""Gates that the daemon prepares before they open, because their fields come from git or the host."""
TASK = "{task}"
"""In a pack's paths, the task's short name."""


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
    worktree: str = ""
    back: Back = Back.NONE

    @property
    def is_role(self) -> bool:
        return self.kind is StageKind.ROLE


PULL_REQUEST = (
    Stage(StageKind.GATE, "pr"),
    Stage(StageKind.ACTION, "publish"),
    Stage(StageKind.ACTION, "feedback"),
    Stage(StageKind.GATE, "cleanup"),
)
"""How a pack ends in a pull request."""


@dataclass(frozen=True)
class Pack:
    name: str
    stages: tuple[Stage, ...]
    version: str = "1"
    description: str = ""
    checks: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Each check's settings: the pack's defaults under the project's own."""
    max_files: int = 0
    """How many files a task may change before the operator is asked. Zero is no limit."""
    grows_into: str = "ship"
    """The pack that is offered then."""
    flow: Flow = Flow.ISOLATED

    @property
    def roles(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(stage.name for stage in self.stages if stage.is_role))

    @property
    def all_checks(self) -> tuple[str, ...]:
        """Without those that mean nothing until the pack is given a task."""
        names = dict.fromkeys(name for stage in self.stages for name in stage.checks)
        return tuple(n for n in names if not any(TASK in p for p in self.checks.get(n, {}).get("paths", ())))

    @property
    def batches(self) -> bool:
        """Whether tasks may travel together. Those bound for a pull request go alone."""
        return not self.has("publish")

    def has(self, name: str) -> bool:
        """Whether a gate or an action has this name."""
        return any(stage.name == name and not stage.is_role for stage in self.stages)

    def is_form(self, index: int) -> bool:
        """In a pack that publishes nothing, `branch`, `pr` and `cleanup` are gates like any other."""
        stage = self.stages[index]
        named = stage.kind is StageKind.GATE and stage.name in FORMS
        return named and (stage.name == "post" or self.has("publish"))

    def for_task(self, slug: str) -> "Pack":
        def named(paths: Iterable[str]) -> tuple[str, ...]:
            return tuple(path.replace(TASK, slug) for path in paths)

        stages = tuple(
            replace(
                stage,
                owns=stage.owns and named(stage.owns),
                protects=named(stage.protects),
                artifacts=named(stage.artifacts),
                optional_artifacts=named(stage.optional_artifacts),
            )
            for stage in self.stages
        )
        checks = {
            name: {**check, "paths": list(named(check["paths"]))} if "paths" in check else check
            for name, check in self.checks.items()
        }
        return replace(self, stages=stages, checks=checks)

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
