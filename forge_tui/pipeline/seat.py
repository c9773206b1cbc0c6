"""A seat, which is one agent doing a role: its process, its worktree and what was last seen of it."""

from dataclasses import dataclass
from enum import StrEnum


class RoleState(StrEnum):
    STARTING = "starting"
    IDLE = "idle"
    WORKING = "working"
    BLOCKED = "blocked"
    LIMITED = "limited"
    STUCK = "stuck"
    UNKNOWN = "unknown"
    DEAD = "dead"
    STOPPED = "stopped"


class Wait(StrEnum):
    HOLDING = "holding"
    LIFTED = "lifted"
    """The wait is over, and the notice that is still on the screen is an old one."""
    RETRIED = "retried"
    """A turn has begun since, so the next notice may be a new one."""


@dataclass(frozen=True)
class Limit:
    """A usage-limit notice in a role's own pane."""

    seen: float
    resets_at: float | None
    depth: int
    """How many lines from the end of the screen it stood."""
    screen: str
    """The progress mark of that screen."""
    wait: Wait = Wait.HOLDING


@dataclass(frozen=True)
class Offer:
    """The piece of its role's mail that a seat is woken or started for."""

    mail: int
    made: float
    lapsed: bool = False
    """The seat is late, so another has been offered the mail too."""


@dataclass(frozen=True)
class Scale:
    """The number of seats that the operator gave a role, and the one that forge.toml had then."""

    count: int
    configured: int


@dataclass(frozen=True)
class Seat:
    name: str
    worktree: str
    mailbox: str
    branch: str
    id: int = 0
    furnished: bool = False
    """Its worktree exists and the set-up command has passed there."""
    state: RoleState = RoleState.STOPPED
    since: float = 0.0
    reason: str = "not started"
    """Which signal decided the state."""
    excerpt: str = ""
    halted: bool = False
    """The operator killed it, and only the operator starts it again."""
    relaunch: bool = False
    """A restart was asked for and has not happened yet."""
    obstructed: bool = False
    """No pack has the role, or its agent is missing. It starts by itself once that is mended."""
    agent: str = ""
    account: str = ""
    """Equal for the seats that share a usage limit."""
    places: tuple[tuple[str, ...], ...] = ()
    """The names and values of the variables that say where its CLI keeps its records."""
    permissions: str = ""
    pid: int | None = None
    birth: float | None = None
    mark: str | None = None
    exit_status: int | None = None
    launched: float = 0.0
    recipe: str = ""
    """A digest of the prompt and settings that it was launched with."""
    session: str | None = None
    session_began: float = 0.0
    resumed: bool = False
    context: int | None = None
    """The task that its conversation is about."""
    crashes: int = 0
    hook: str | None = None
    hook_time: float = 0.0
    wakes: int = 0
    """Wake-ups since it last called for its mail."""
    called: float = 0.0
    """When it was last told to end its turn, so that it can be relaunched for its next task."""
    reminded: int | None = None
    """The assignment that it has had its one reminder of."""
    limit: Limit | None = None
    resets_at: float | None = None
    """When the limit that holds it ends, be it its own or its account's."""
    typist: int | None = None
    """The process of a cockpit whose operator has this pane's keyboard."""
    process_identity: str | None = None
    """Tells its process from a later one with the same id, whatever the clock does."""
    further_of: str = ""
    """Its role, unless it is the first seat, which has the role's name."""
    number: int = 1
    count: int = 1
    """How many seats its role has."""
    offer: Offer | None = None
    instead_of: str = ""
    """The role's own agent, while `agent` is a fallback for it."""
    escalated_to: str = ""
    """The stronger model that it runs for a last attempt."""
    rule: str = ""
    """The backend's pattern that decided the state of its last process, if one did."""

    @property
    def role(self) -> str:
        return self.further_of or self.name

    @property
    def agent_label(self) -> str:
        """Such as "claude", "codex for claude" or "claude on opus"."""
        if self.instead_of:
            return f"{self.agent} for {self.instead_of}"
        return f"{self.agent} on {self.escalated_to}" if self.escalated_to else self.agent

    @property
    def is_further(self) -> bool:
        return self.number > 1

    @property
    def is_surplus(self) -> bool:
        """Whether its role has been scaled down. It finishes what it holds, and takes no more."""
        return self.number > self.count

    @property
    def shares_queue(self) -> bool:
        return self.count > 1 and not self.is_surplus


def seat_name(role: str, number: int) -> str:
    return role if number == 1 else f"{role}-{number}"
