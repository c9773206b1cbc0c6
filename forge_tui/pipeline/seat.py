"""A role's seat: its process, and what was last seen of it."""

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
    agent: str = ""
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
    pasted: str = ""
    """A wake-up that is in its input box and still needs its Enter."""
    resets_at: float | None = None
    typist: int | None = None
    """The process of a cockpit whose operator has this pane's keyboard."""
