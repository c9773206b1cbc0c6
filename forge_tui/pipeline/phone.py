"""What is remembered about answers from a phone. None of it is a secret, or leads to one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Choice(StrEnum):
    APPROVE = "approve"
    REJECT = "reject"
    TEXT = "text"
    """The words after the code answer a question, or say what should change."""


class Refusal(StrEnum):
    WRONG = "wrong"
    REPLAYED = "replayed"
    STALE = "stale"
    EXPIRED = "expired"
    FORBIDDEN = "forbidden"
    """The config, or the lack of a sandbox, rules the gate out."""
    UNUSABLE = "unusable"
    """The code is good, but the gate does not take this answer."""


@dataclass(frozen=True)
class Grant:
    """What one code may do."""

    digest: str
    """The hash of the code."""
    choice: Choice
    shown: str
    """A hash of the commit and the request that its notice showed."""
    expires: float
    used: bool = False
    used_by: str = ""
    """The id of the message that may finish what it began with the code, should the daemon die meanwhile."""


@dataclass(frozen=True)
class Grants:
    """The grants of one gate, oldest first."""

    each: tuple[Grant, ...] = ()


@dataclass(frozen=True)
class Inbox:
    """How far the phone's messages have been read. Times are the server's."""

    since: int = 0
    """Every message before this time has been dealt with."""
    handled: Mapping[str, int] = field(default_factory=dict)
    """The ids and times of later messages that have been dealt with."""
    refused: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """When each kind of refusal was recently logged, by this machine's clock."""
