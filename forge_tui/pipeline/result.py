"""What a check found."""

from dataclasses import dataclass
from enum import StrEnum

from forge_tui.pipeline.brief import Criterion
from forge_tui.pipeline.flag import Flag, FlagKind
from forge_tui.pipeline.line_mark import LineMark


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"
    """It could not run, or it measured nothing."""
    SKIPPED = "skipped"
    """It is not configured, or nothing in its scope changed."""


class Fault(StrEnum):
    """What kept a check from passing, when it was not the commit."""

    MACHINE = "machine"
    """Memory, disk, descriptors, the network, a port in use, or a process that something else killed."""
    SETUP = "setup"
    """The checkout, the `setup` command or a missing program. It does not work on the base either."""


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
    advisory: bool = False
    """It is shown, and never blocks."""
    flaky: tuple[str, ...] = ()
    """The tests that failed, and then passed when they were run again."""
    fault: Fault | None = None
    """Set when the role is not to blame for this result. It still does not pass."""
    tests_ran: int | None = None
    """How many tests passed or failed; None when no test runner said."""
    command_seconds: float | None = None
    """How long a `command` check's first run took, without the checkout, the set-up or a second run."""
    operator_advice: str = ""
    """A next step that only the operator can take, such as a change to forge.toml. Roles are not shown it."""
    flags: tuple[Flag, ...] = ()
    """What only a person can judge. Flags do not make a check fail: they open a gate before landing."""
    criteria: tuple[Criterion, ...] = ()
    """The criteria of the check's brief, in their order, each with its proof."""
    private: bool = False
    """Its log is for the operator alone."""
    marks: tuple[LineMark, ...] = ()
    """The lines that the tests do not vouch for, also when it passed. A diff shows them."""
    mutants: int | None = None
    mutants_detected: int | None = None
    """How many mutants a mutation check judged, and how many of them the tests detected."""
    role_advice: str = ""
    """The part of `summary` that tells the role what to do."""

    @property
    def outcome(self) -> str:
        """The summary as the operator needs it, without the advice for the role."""
        return self.summary.replace(f"; {self.role_advice}", "") if self.role_advice else self.summary

    @property
    def questions(self) -> tuple[Flag, ...]:
        """The flags that the operator may accept."""
        return tuple(flag for flag in self.flags if flag.kind is not FlagKind.SECRET)

    @property
    def holds_secret(self) -> bool:
        return any(flag.kind is FlagKind.SECRET for flag in self.flags)

    @property
    def fell_short(self) -> bool:
        """Whether it failed or could not run, advisory or not."""
        return self.status in (Status.FAILED, Status.ERROR)

    @property
    def blocks(self) -> bool:
        return self.holds_secret or (self.fell_short and not self.advisory)
