"""All that a worker is told, and all that it answers."""

from dataclasses import dataclass

from forge_tui.checks.mutation.executor import Suite
from forge_tui.checks.mutation.mutant import Mutant

FORMAT = 1
PULSE = "forge-tui-mutation"
"""The topic under which a worker names, every second, the run that it is at work on."""


@dataclass(frozen=True)
class Job:
    bundle: bytes
    setup: str
    setup_timeout: float
    suite: Suite
    mutants: tuple[Mutant, ...]
    format: int = FORMAT
