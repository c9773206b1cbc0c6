"""What a check found."""

from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"
    """It could not run, or it measured nothing."""
    SKIPPED = "skipped"
    """It is not configured, or nothing in its scope changed."""


@dataclass(frozen=True)
class Finding:
    """One thing that breaks a check's limit."""

    file: str | None
    line: int | None
    name: str
    value: float | str | None = None
    detail: str | None = None
    """More to read, such as a surviving mutant's diff."""


@dataclass(frozen=True)
class Result:
    name: str
    status: Status
    summary: str
    findings: tuple[Finding, ...] = ()
    figure: float | None = None
    limit: float | None = None
    preexisting: bool = False
    """The base fails in the same way, so the role is not to blame."""
    log: str | None = None
    seconds: float = 0.0
    no_room: bool = False
    """It blocks, and the disk was full when it ended or its error says so."""

    @property
    def blocks(self) -> bool:
        return self.status in (Status.FAILED, Status.ERROR)
