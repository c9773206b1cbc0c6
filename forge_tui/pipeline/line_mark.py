"""A mark on lines that the tests do not vouch for, which a diff shows beside them."""

from dataclasses import dataclass
from enum import StrEnum


class MarkKind(StrEnum):
    UNCOVERED = "uncovered"
    """No test runs the lines."""
    MUTANT = "mutant"
    """No test noticed a fault that was planted in the line."""

    @property
    def glyph(self) -> str:
        return "▲" if self is MarkKind.MUTANT else "○"


@dataclass(frozen=True)
class LineMark:
    kind: MarkKind
    file: str
    first: int
    last: int
    patch: str = ""
    """A mutant's `-` and `+` lines."""

    @property
    def words(self) -> str:
        if self.kind is MarkKind.MUTANT:
            return f"A mutant survived: no test fails with this change.\n{self.patch}"
        return (
            f"No test runs line {self.first}."
            if self.first == self.last
            else f"No test runs lines {self.first}-{self.last}."
        )
