"""Opens the other screens. Each is imported when it is first needed, so the first frame comes early."""

from functools import partial
from typing import Any

from textual.app import App

from forge_tui.cockpit.base import Keyed
from forge_tui.commands.check_history import result_of
from forge_tui.commands.log import Event
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline.result import Result


def gate(
    app: App[Any], workspace: Workspace, gate_id: int, *, rejecting: bool = False, project: str = ""
) -> None:
    from forge_tui.cockpit.review import GateScreen

    app.push_screen(GateScreen(workspace, gate_id, rejecting=rejecting, project=project))


def task(app: App[Any], workspace: Workspace, task_id: int, *, tab: str = "timeline") -> None:
    from forge_tui.cockpit.task_page import TaskScreen

    app.push_screen(TaskScreen(workspace, task_id, tab))


def check(app: App[Any], task_name: str, result: Result) -> None:
    from forge_tui.cockpit.home.check_log import CheckLog

    app.push_screen(CheckLog(task_name, result))


def check_event(owner: Keyed, workspace: Workspace, event: Event) -> None:
    """Opens the findings and the log of the check that an audit event tells of."""
    owner.work(partial(result_of, workspace, event), partial(check, owner.app, event.task or ""))


def packs(app: App[Any], workspace: Workspace) -> None:
    from forge_tui.cockpit.pack_editor import PackScreen

    app.push_screen(PackScreen(workspace))


def memory(app: App[Any], workspace: Workspace) -> None:
    from forge_tui.cockpit.library import MemoryScreen

    app.push_screen(MemoryScreen(workspace))


def notices(app: App[Any], workspace: Workspace) -> None:
    from forge_tui.cockpit.library import NoticesScreen

    app.push_screen(NoticesScreen(workspace))


def forge(app: App[Any], workspace: Workspace) -> None:
    from forge_tui.cockpit.forge import ForgeScreen

    app.push_screen(ForgeScreen(workspace.root.parent, workspace))


def trust(app: App[Any], workspace: Workspace) -> None:
    from forge_tui.cockpit.first_run import TrustScreen

    def tell(trusted: bool | None) -> None:
        if trusted:
            app.notify("Every command of the config is trusted.")

    app.push_screen(TrustScreen(workspace), tell)
