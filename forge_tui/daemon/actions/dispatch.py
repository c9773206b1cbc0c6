"""Starting the checks and actions that tasks are waiting for."""

import threading
import time
from collections.abc import Callable
from functools import partial

from forge_tui.config.project import Config
from forge_tui.daemon import ledger, post
from forge_tui.daemon.actions.branch import choose_branch
from forge_tui.daemon.actions.cleanup import clean_up
from forge_tui.daemon.actions.feedback import await_host
from forge_tui.daemon.actions.link import patiently
from forge_tui.daemon.actions.merge import land
from forge_tui.daemon.actions.proposal import propose
from forge_tui.daemon.actions.publish import publish
from forge_tui.daemon.actions.review import post_review
from forge_tui.daemon.checkouts import Bench
from forge_tui.daemon.jobs import Jobs
from forge_tui.daemon.verify import verify
from forge_tui.daemon.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.pipeline.task import Phase, Task

Action = Callable[[Bench, Task], None]
_ON_THE_HOST: dict[str, Action] = {
    "branch": choose_branch,
    "pr": propose,
    "publish": publish,
    "feedback": await_host,
    "cleanup": clean_up,
    "post": post_review,
}
ACTIONS: dict[str, Action] = {"merge": land, "verify": verify} | {
    name: partial(patiently, action) for name, action in _ON_THE_HOST.items()
}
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
        action = ACTIONS[stage]
        name = f"landing on {task.target}" if action is land else f"{lane[0]}{task.slug}"
        jobs.start(
            name, partial(_perform, workspace, config, action, task), partial(_unmoved, workspace, task)
        )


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
