"""Says why a gate may not be answered from the phone, when its notice is sent and when its answer comes."""

from pathlib import Path

from forge_tui.config.user import user_file
from forge_tui.engine import sandbox_status
from forge_tui.engine.settings import Settings
from forge_tui.engine.workspace import Workspace
from forge_tui.notify.phone.settings import Phone
from forge_tui.pipeline.gate import Gate
from forge_tui.repo.guard import guard_of


def obstacle(workspace: Workspace, settings: Settings, phone: Phone, gate: Gate) -> str | None:
    if gate.holds_secret:
        return "a secret is in the task's commits"
    if words := phone.unlisted(gate):
        return f'"gates" under [notify.phone] does not list {" or ".join(words)}'
    return exposure(workspace, settings, phone)


def exposure(workspace: Workspace, settings: Settings, phone: Phone) -> str | None:
    """How a role could learn the topic, and so read the buttons. None too if the user accepts that."""
    if phone.unconfined:
        return None
    store = workspace.store
    if reason := sandbox_status.status(workspace, settings).obstacle:
        return f"roles run unconfined, as {reason}"
    if any(sandbox_status.is_shared(store.pack(task)) for task in store.live_tasks()):
        return "a task runs unconfined, in the shared flow"
    for seat in store.seats.all():
        if seat.pid and not ((guard := guard_of(Path(seat.worktree))) and guard.wrapper):
            return f"{seat.name} was started unconfined and has not been restarted"
    if user_file().resolve().is_relative_to(workspace.root.resolve()):
        return "your own config lies in this repository, where roles may read it"
    return None
