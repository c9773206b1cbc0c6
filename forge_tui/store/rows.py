"""The records that the daemon keeps for its own use: effects, replies, measurements and processes."""

from dataclasses import dataclass
from enum import StrEnum

from forge_tui.pipeline.result import Result


class EffectKind(StrEnum):
    FILE_MAIL = "file_mail"
    MOVE_BRANCH = "move_branch"
    INTERRUPT = "interrupt"


@dataclass(frozen=True)
class Effect:
    """Work outside the database that a committed change calls for. Doing it twice is harmless."""

    kind: EffectKind
    subject: str
    id: int = 0
    attempts: int = 0
    retry_at: float = 0.0


@dataclass(frozen=True)
class Reply:
    """What a helper prints and exits with. It is stored, so that a retried request gets it again."""

    out: str = ""
    err: str = ""
    code: int = 0
    role: str = ""
    request: str = ""
    id: int = 0
    for_operator: str = ""
    """Why the request failed, without the tokens that the helper prints."""


@dataclass(frozen=True)
class Measurement:
    """The result of one check on one commit of a task."""

    task: int
    stage: str
    commit: str
    base: str | None
    result: Result
    time: float
    id: int = 0


@dataclass(frozen=True)
class Child:
    """A check or set-up process, so that the next daemon can end what a killed one left."""

    pid: int
    mark: str
    owner: int
    """The process that started it."""
    id: int = 0
    identity: str | None = None
    """Tells the process from a later one with the same id."""
