"""Handles the keys that act on a task, in the list of tasks and on the board."""

from forge_tui.cockpit import dialogs
from forge_tui.cockpit.actions.home import HOME, PANE, TASK
from forge_tui.cockpit.actions.offers import key_of
from forge_tui.cockpit.home import navigation
from forge_tui.cockpit.home.panel import Commanding, Panel
from forge_tui.cockpit.terminal import PaneView
from forge_tui.commands import tasks
from forge_tui.commands.overview import TaskView
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ConfigError
from forge_tui.pipeline import race
from forge_tui.pipeline.task import Phase, Task


class TaskPanel(Panel[TaskView]):
    SCOPE = TASK

    def identity(self, item: TaskView) -> int:
        return item.task.id

    def task_of(self, item: TaskView) -> int:
        return item.task.id

    @property
    def gate_keys(self) -> str:
        """Says how to open a gate from here. While a pane has the keyboard, the key would go to the agent."""
        key, focused = key_of(self.screen, HOME, "approve"), self.screen.focused
        typing = isinstance(focused, PaneView) and focused.typing
        return f"{key_of(self.screen, PANE, 'release')}, {key}" if typing else f"press {key}"

    def empty(self) -> str:
        return f"No tasks yet. Press {key_of(self.screen, HOME, 'new_task')} to add one."

    def why_not(self, action: str) -> str | None:
        if action not in (row.name for row in TASK.actions):
            return None
        if self.selected is None:
            return "There is no task."
        task = self.selected.task
        if action == "retry":
            if task.phase not in (Phase.FAILED, Phase.CANCELLED):
                return "Only a failed or cancelled task is retried."
            later = any(each.task.name == task.name and each.task.id > task.id for each in self.all_items)
            return "A later task has taken its name." if later else None
        if action == "pick":
            waits = (
                race.is_candidate(self.selected.pack) and race.Candidate(task, self.selected.pack).awaits_pick
            )
            return None if waits else "Only a candidate that has passed is picked."
        if action == "revert":
            return None if has_landed(task) else "Only a task that has landed is reverted."
        if action != "open" and not task.live:
            return f"The task has ended: it is {task.phase}."
        return (
            "The task has started already."
            if action == "start_now" and task.phase is not Phase.HELD
            else None
        )

    def action_open(self) -> None:
        navigation.task(self.app, self.workspace, self._chosen.id)

    def action_retry(self) -> None:
        name = self._chosen.name
        self.command(lambda: tasks.retry(self.workspace, name), f'Trying "{name}" again.')

    def action_start_now(self) -> None:
        name = self._chosen.name
        self.command(lambda: tasks.start_now(self.workspace, name), f'"{name}" no longer waits.')

    def action_hold(self) -> None:
        task = self._chosen
        said = f'"{task.name}" goes on.' if task.paused else f'Paused "{task.name}". Its role keeps it.'
        self.command(lambda: tasks.pause(self.workspace, task.name, not task.paused), said)

    async def action_edit(self) -> None:
        task = self._chosen

        def save(text: str) -> str:
            tasks.edit(self.workspace, task.name, text)
            return f'Changed the text of "{task.name}".'

        hint = "A role that has the task already is told."
        await self.app.push_screen(
            dialogs.Prompt(
                f"Edit {task.name}", hint, text=task.text, multiline=True, verb="Save", submit=save
            )
        )

    async def action_prioritise(self) -> None:
        task = self._chosen

        def save(text: str) -> str:
            changed = tasks.prioritise(self.workspace, task.name, priority(text))
            return f'"{task.name}" has priority {changed.priority}.'

        await self.app.push_screen(
            dialogs.Prompt(
                f"Priority of {task.name}",
                "0 goes first, 99 last.",
                text=str(task.priority),
                verb="Save",
                submit=save,
            )
        )

    def action_cancel_task(self) -> None:
        task = self._chosen

        def cancel() -> None:
            self.command(lambda: tasks.cancel(self.workspace, task.name), f'Cancelled "{task.name}".')

        kept = f"Its role is interrupted. Its commits stay on {task.branch}, and it can be retried."
        self.app.push_screen(dialogs.Confirm(f"Cancel {task.name}?", kept, "Cancel the task", cancel))

    def action_pick(self) -> None:
        from forge_tui.commands import races

        name = self._chosen.name

        def pick() -> None:
            self.command(lambda: races.pick(self.workspace, name), f'Picked "{name}".')

        self.app.push_screen(dialogs.Confirm(f"Pick {name}?", race.WHAT_A_PICK_DOES, "Pick", pick))

    def action_revert(self) -> None:
        ask_to_revert(self, self.workspace, self._chosen)

    @property
    def _chosen(self) -> Task:
        return self.items[self.index].task


def ask_to_revert(owner: Commanding, workspace: Workspace, task: Task) -> None:
    from forge_tui.commands.revert import revert_task

    def revert() -> None:
        owner.command(lambda: revert_task(workspace, task.id), f'Reverting "{task.name}".')

    how = f"A new task takes its change off {task.target}, through the same checks. Other work stays."
    owner.app.push_screen(dialogs.Confirm(f"Revert {task.name}?", how, "Revert the task", revert))


def has_landed(task: Task) -> bool:
    return task.phase is Phase.DONE and not task.no_change


def priority(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise ConfigError(f'The priority is a number from 0 (first) to 99, not "{text}".') from None
