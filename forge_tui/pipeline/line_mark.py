"""A mark on lines that the tests do not vouch for, which a diff shows beside them."""

from dataclasses import dataclass
from enum import StrEnum


class MarkKind(StrEnum):
    UNCOVERED = "uncovered"
    """No test runs the lines."""
    MUTANT = "mutant"
    """No test noticed a fault that was planted in the line."""


@dataclass(frozen=True)
class LineMark:
    kind: MarkKind
    file: str
    first: int
    last: int
    patch: str = ""
    """A mutant's `-` and `+` lines."""
