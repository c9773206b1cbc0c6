"""The records of a notice, of its delivery to each destination, and of one attempt's outcome."""

from dataclasses import dataclass
from enum import StrEnum

TRY_LATER = (408, 409, 423, 425, 429)
"""The HTTP statuses below 500 after which a notice is sent again."""


class NoticeKind(StrEnum):
    NEEDS_YOU = "needs-you"
    FAILED = "failed"
    FINISHED = "finished"
    DAILY = "daily"


class State(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"


@dataclass(frozen=True)
class Notice:
    key: str
    kind: NoticeKind
    title: str
    body: str
    id: int = 0
    task: str | None = None
    task_id: int | None = None
    created: float = 0.0
    gate: int | None = None
    """The gate that it announces."""

    @property
    def subject(self) -> str:
        """The subject line. It is the same on every attempt, so that a receiver can recognise a repeat."""
        return f"[forge-tui #{self.id}] {self.title}"


@dataclass(frozen=True)
class Delivery:
    notice: int
    destination: str
    """`bell`, `desktop`, `phone`, or the digest of a URL."""
    label: str
    id: int = 0
    state: State = State.PENDING
    attempts: int = 0
    retry_at: float = 0.0
    answer: str = ""
    """What the target last answered, or why it was not reached."""
    delivered: float | None = None


@dataclass(frozen=True)
class Receipt:
    """How one attempt went."""

    arrived: bool
    answer: str
    permanent: bool = False
    """Trying again cannot help."""
