"""An alert: something that needs the operator and is not a gate. One stands for a whole incident."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Alert:
    kind: str
    subject: str
    """With `kind`, what the incident is about: a role's name, a task's id, a file."""
    text: str
    id: int = 0
    role: str | None = None
    task: str | None = None
    detail: str = ""
    opened: float = 0.0
    resolved: float | None = None
