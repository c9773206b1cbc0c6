"""Starting the checks and actions that tasks are waiting for."""

import pkgutil
import threading
import time
from collections.abc import Callable
from functools import partial

from forge_tui.config.project import Config
from forge_tui.daemon import ledger, post
from forge_tui.daemon.actions.merge import land
from forge_tui.daemon.checkouts import Bench
from forge_tui.daemon.jobs import Jobs
from forge_tui.daemon.verify import verify
from forge_tui.daemon.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.pipeline.task import Phase, Task

Action = Callable[[Bench, Task], None]
_LOCAL: dict[str, Action] = {"merge": land, "verify": verify}
_ON_THE_HOST = {
    "branch": "branch:choose_branch",
    "pr": "proposal:propose",
    "publish": "publish:publish",
    "feedback": "feedback:await_host",
    "cleanup": "cleanup:clean_up",
    "post": "review:post_review",
}
"""By name, so that a project that never ships never imports the hosts."""
MOST_AT_ONCE = 4
"""Of checks and landings, and as many again of calls to the host, so that a slow host holds up no check."""


def dispatch(workspace: Workspace, config: Config, jobs: Jobs) -> None:
    store = workspace.store
    due = [
        task
        for task in store.live_tasks()
        if task.phase in (Phase.CHECKING, Phase.ACTING)
        and task.leader is None
        and task.retry_at <= time.time()
    ]
    for task in sorted(due, key=lambda task: task.retry_at or task.entered):
        if task.paused or store.recall(post.PAUSED):
            continue
        stage = "verify" if task.phase is Phase.CHECKING else store.pack(task).stages[task.stage].name
        lane = ("shipping ",) if stage in _ON_THE_HOST else ("task ", "landing ")
        if sum(name.startswith(lane) for name in jobs.names()) >= MOST_AT_ONCE:
            continue
        action = _LOCAL.get(stage) or partial(_on_the_host, stage)
        name = f"landing on {task.target}" if action is land else f"{lane[0]}{task.slug}"
        jobs.start(
            name, partial(_perform, workspace, config, action, task), partial(_unmoved, workspace, task)
        )


def _on_the_host(stage: str, bench: Bench, task: Task) -> None:
    from forge_tui.daemon.actions.link import patiently

    patiently(pkgutil.resolve_name(f"{__package__}.{_ON_THE_HOST[stage]}"), bench, task)


def _unmoved(workspace: Workspace, task: Task) -> bool:
    return workspace.store.tasks.get(task.id).turn == task.turn


def _perform(
    workspace: Workspace, config: Config, action: Action, seen: Task, cancel: threading.Event
) -> None:
    task = workspace.store.tasks.get(seen.id)
    if task.turn != seen.turn or task.retry_at > time.time():
        return
    try:
        action(Bench(workspace, config, cancel), task)
    except ForgeError as error:
        ledger.wait(workspace, task, str(error), 3)
