"""Handles the keys of the screen that shows every project."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from forge_tui.cockpit import outside
from forge_tui.cockpit.actions.forge import FORGE
from forge_tui.cockpit.dialogs import Confirm, Prompt, Reader
from forge_tui.cockpit.first_run import SetupScreen, TrustScreen
from forge_tui.cockpit.forge.new_project import NewProject
from forge_tui.cockpit.forge.new_task import ProjectTask
from forge_tui.cockpit.forge.view import ForgeView
from forge_tui.cockpit.forge.words import place, whereabouts
from forge_tui.cockpit.review import GateScreen
from forge_tui.cockpit.terminal.scrollback import Scrollback
from forge_tui.commands import lieutenant, projects
from forge_tui.commands.new_project import CreatedProject
from forge_tui.commands.projects_overview import Need
from forge_tui.config.forge import LIEUTENANT, Project
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline.gate import Gate
from forge_tui.projects import ssh
from forge_tui.projects.far import FarWorkspace
from forge_tui.projects.status import ProjectState, ProjectStatus, workspace_of

_UNUSABLE = (ProjectState.MISSING, ProjectState.CORRUPT, ProjectState.LOCKED, ProjectState.BAD_CONFIG)
_NOT_SET_UP = (ProjectState.NO_CONFIG, ProjectState.UNTRUSTED)
_OUT_OF_TOUCH = (ProjectState.UNREACHABLE, ProjectState.OTHER_VERSION)


class ForgeScreen(ForgeView):
    """Shows every project. New ones go into `folder`. `here` is the project that it was opened from."""

    SCOPE = FORGE

    def __init__(self, folder: Path, here: Workspace | None = None) -> None:
        super().__init__()
        self._folder, self._here = folder, here

    def why_not(self, action: str) -> str | None:
        match action:
            case "back" if self._here is None:
                return "This is the first screen."
            case "approve" | "reject" if self._gate is None:
                return "No gate is pending in any project."
            case "history" | "dismiss_lieutenant" if not self.lieutenant.running:
                return "The lieutenant is not running."
            case "open" if self.needs.has_focus:
                return None if self.need else "Nothing needs you."
            case "open" | "start" | "stop" | "remove" | "new_task":
                return _why_not(action, self.selected) if self.selected else "No project is selected."
        return None

    async def on_option_list_option_selected(self) -> None:
        await self.action_act("open")

    def action_open(self) -> None:
        if not self.needs.has_focus:
            self._enter(self._project)
        elif need := self.need:
            self._open_need(need)

    def action_approve(self) -> None:
        if need := self._gate:
            self._open_need(need)

    def action_reject(self) -> None:
        if need := self._gate:
            self._open_need(need, rejecting=True)

    def action_new_task(self) -> None:
        project = self._project

        def prepare() -> tuple[Workspace, tuple[str, ...]]:
            found = workspace_of(project)
            return found, found.run(projects.pack_names)

        self.work(prepare, lambda ready: self.app.push_screen(ProjectTask(project.name, *ready)))

    def action_start(self) -> None:
        project, state = self._project, self.selected and self.selected.state
        start = partial(self._command, partial(projects.start, project.name), f"{project.name} is open.")

        def ask(found: Workspace) -> None:
            first = SetupScreen(found) if state is ProjectState.NO_CONFIG else TrustScreen(found)
            self.app.push_screen(first, lambda admitted: start() if admitted else None)

        if state in _NOT_SET_UP:
            self.work(partial(workspace_of, project), ask)
        else:
            start()

    def action_stop(self) -> None:
        name = self._project.name
        stop = partial(self._command, partial(projects.stop, name), f"{name} is closed.")
        detail = "Its daemon and roles are stopped. Worktrees, mail and gates are kept."
        self.app.push_screen(Confirm(f"Close {name}?", detail, "Close", stop))

    def action_remove(self) -> None:
        project = self._project
        forget = partial(self._command, partial(projects.forget, project.name), f"Forgot {project.name}.")
        runs = (
            " It keeps running: close it first if it should not."
            if self.selected and self.selected.running
            else ""
        )
        detail = f"It leaves this list. Its files stay in {whereabouts(project)}.{runs}"
        self.app.push_screen(Confirm(f"Forget {project.name}?", detail, "Forget", forget))

    def action_add(self) -> None:
        added: list[Project] = []

        def add(text: str) -> None:
            added.append(projects.add_typed(self._folder, text.strip()))

        listed = self.forge.listed if self.forge else ()
        unlisted = self._here and self._here.root not in (it.path for it in listed if not it.host)
        text = place(self._here.root) if self._here and unlisted else ""
        hint = f"Its folder, from {place(self._folder)}, or ssh://HOST/PATH. Nothing in it changes."
        prompt = Prompt("Add a project", hint, text=text, verb="Add", submit=add)
        self.app.push_screen(prompt, lambda _: self.reload(next(iter(added), None)))

    def action_new(self) -> None:
        def made(created: CreatedProject | None) -> None:
            if created:
                self.app.notify("\n".join([f"Made {place(created.project.path)}.", *created.notes]))
                self.reload(created.project)

        self.app.push_screen(NewProject(self._folder), made)

    def action_talk(self) -> None:
        def started(_: object) -> None:
            self.reload()
            self.lieutenant.give_keyboard()

        if self.lieutenant.running:
            self.lieutenant.give_keyboard()
            return
        detail = (
            "It is an agent that reads every project's mission and board, and proposes tasks for you to "
            "approve. It spends tokens only when you talk to it."
        )
        start = partial(self.work, lieutenant.start, started)
        self.app.push_screen(Confirm("Start the lieutenant?", detail, "Start", start))

    def action_history(self) -> None:
        if view := self.lieutenant.view:
            self.app.push_screen(Scrollback(LIEUTENANT, view.hub))

    def action_dismiss_lieutenant(self) -> None:
        stop = partial(self._command, lieutenant.stop, "The lieutenant is stopped.")
        self.app.push_screen(
            Confirm("Stop the lieutenant?", "Its proposals stay at their gates.", "Stop", stop)
        )

    def action_next_panel(self) -> None:
        self.focus_next()

    def action_back(self) -> None:
        self.dismiss()

    @property
    def _project(self) -> Project:
        assert self.selected, "why_not lets no such action through without a project"
        return self.selected.project

    @property
    def _gate(self) -> Need | None:
        """The selected gate, or else the oldest."""
        needs = (self.need, *(self.forge.needs if self.forge else ()))
        return next((need for need in needs if need and isinstance(need.item, Gate)), None)

    def _open_need(self, need: Need, rejecting: bool = False) -> None:
        item, name = need.item, need.project.name
        if isinstance(item, Gate):
            self.work(
                partial(workspace_of, need.project),
                lambda found: self.app.push_screen(GateScreen(found, item.id, rejecting, name)),
            )
        elif name == LIEUTENANT and item.role:
            self.action_talk()
        else:
            self.reload(need.project)
            self.app.push_screen(Reader(f"{name} · {item.kind}", f"{item.text}\n\n{item.detail}".strip()))

    def _enter(self, project: Project) -> None:
        """Opens a project's cockpit as a process of its own, so that its failure cannot end this one."""
        if project.host:
            self.work(FarWorkspace(project).cockpit_argv, partial(self._run_cockpit, project))
        elif self._here and self._here.root == project.path:
            self.dismiss()
        else:
            self._run_cockpit(project, [sys.executable, "-P", "-m", "forge_tui", "-C", str(project.path)])

    def _run_cockpit(self, project: Project, argv: list[str]) -> None:
        code = outside.run(self.app, argv, greeting=f"Connecting to {project.host}…" if project.host else "")
        if project.host and code == ssh.FAILED:
            problem = f"The link to {project.host} was cut, or could not be made. Nothing was stopped there."
            self.app.notify(problem, severity="error")
        elif code:
            hint = f"Run forge-tui in {whereabouts(project)} to see why."
            self.app.notify(
                f"The cockpit of {project.name} ended with status {code}. {hint}", severity="error"
            )
        self.reload()

    def _command(self, run: Callable[[], object], said: str) -> None:
        def done(_: object) -> None:
            self.app.notify(said, timeout=3)
            self.reload()

        self.work(run, done)


def _why_not(action: str, status: ProjectStatus) -> str | None:
    if action in ("open", "start", "new_task") and status.state in _UNUSABLE:
        return status.problem
    if action in ("start", "stop", "new_task") and status.state in _OUT_OF_TOUCH:
        return status.problem
    if action == "start" and status.project.host and status.state in _NOT_SET_UP:
        return f"{status.project.name} is set up and trusted on its own machine. Go into its cockpit."
    if action == "start" and status.daemon:
        return f"{status.project.name} is open already."
    if action == "stop" and not (status.running or status.state is ProjectState.CORRUPT):
        return f"{status.project.name} is not open."
    return None
