"""The tab that lists what checks stop a task, which are running, and what they found before."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from textual.content import Content

from forge_tui.clock import span
from forge_tui.cockpit import dialogs, glyphs
from forge_tui.cockpit.actions.home import CHECKS
from forge_tui.cockpit.glyphs import FAILED, IDLE, NEEDS_YOU, line
from forge_tui.cockpit.home import navigation
from forge_tui.cockpit.home.cells import fit, joined, right
from forge_tui.cockpit.home.panel import Panel
from forge_tui.cockpit.home.snapshot import Snapshot
from forge_tui.commands import checks
from forge_tui.commands.checks import Measurement
from forge_tui.commands.overview import TaskView
from forge_tui.pipeline import rules
from forge_tui.pipeline.result import Result, Status
from forge_tui.pipeline.task import Phase, Task, TaskState

_RECENT = 400


@dataclass(frozen=True)
class CheckRow:
    view: TaskView
    found: Measurement | None
    """None for the progress of checks that are running."""
    past: bool = False
    """It failed, and the check has run again since."""
    skipped: tuple[str, ...] = ()
    """The names of the task's skipped checks, which share this row."""

    @property
    def task(self) -> Task:
        return self.view.task

    @property
    def overridden(self) -> bool:
        result = self.found.result if self.found else None
        return bool(result and result.blocks and not self.past and not rules.blocking(self.task, [result]))

    @property
    def stops_task(self) -> bool:
        """Whether it is one of the failures that a live task has yet to mend."""
        if self.found is None or self.past or self.view.failure is None:
            return False
        return self.found.result == self.view.failure or (self.found.result.blocks and not self.overridden)


class CheckList(Panel[CheckRow]):
    SCOPE = CHECKS

    _found: tuple[int, Sequence[Measurement]] = (-1, ())
    """The newest results, and the length of the audit log when they were read."""

    def read(self, picture: Snapshot) -> None:
        def arrive(found: Sequence[Measurement]) -> None:
            self._found = events, found
            self.fill(_rows((self.snapshot or picture).overview.tasks, found))

        events = picture.overview.events
        if events == self._found[0]:
            arrive(self._found[1])
        else:
            self.work(lambda: checks.latest(self.workspace, _RECENT), arrive, self.fail, latest="checks")

    def identity(self, item: CheckRow) -> tuple[int, str | int | None]:
        if item.found is None:
            return item.task.id, None
        return item.task.id, item.found.id if item.past else "" if item.skipped else item.found.result.name

    def task_of(self, item: CheckRow) -> int:
        return item.task.id

    def empty(self) -> str:
        return "No check has run yet. They run when a role hands a task on."

    def heading(self, width: int) -> Content:
        more = f"{'stage':<9}{'took':>5} {'age':>4} " if width >= 76 else ""
        return Content(
            f"{'status':<10}{'task':<{_names(width) + 1}}{'check':<{_checks(width) + 1}}{more}result"
        )

    def draw(self, item: CheckRow, width: int, picture: Snapshot) -> list[Content]:
        task = fit(item.task.name, _names(width), "bold" if item.task.live else IDLE)
        if (found := item.found) is None:
            return [joined(glyphs.TASK[TaskState.CHECKING]("running"), task, item.view.why or "starting")]
        result = found.result
        if item.skipped:
            status = fit(glyphs.CHECK[result.status](result.status), 9)
            return [joined(status, task, line(", ".join(item.skipped), IDLE))]
        mark = glyphs.verdict(result)
        took, age = right(span(result.seconds), 5), right(span(picture.now - found.time), 4)
        return [
            joined(
                fit(line(mark.plain, IDLE) if item.past else mark, 9),
                task,
                fit(result.name, _checks(width)),
                joined(fit(found.stage, 8), took, age).stylize(IDLE) if width >= 76 else None,
                line("earlier:", IDLE) if item.past else None,
                line("overridden:", NEEDS_YOU) if item.overridden else None,
                line("the base too:", NEEDS_YOU) if result.preexisting else None,
                line(result.outcome[: 2 * width], FAILED if item.stops_task else ""),
            )
        ]

    def why_not(self, action: str) -> str | None:
        if action not in (row.name for row in CHECKS.actions):
            return None
        if (item := self.selected) is None:
            return "No check has run yet."
        if item.found is None:
            return "It is still running."
        if action != "open" and not item.task.live:
            return f"The task has ended: it is {item.task.phase}."
        if action != "open" and item.past:
            return "That check has run again since."
        if action == "rerun" and item.skipped:
            return "These checks were skipped."
        if action == "override" and (item.overridden or not item.found.result.blocks):
            return "This check does not block the task."
        return None

    def action_open(self) -> None:
        if (found := (item := self.items[self.index]).found) is None:
            return
        if item.skipped:
            self.app.push_screen(dialogs.Reader(f"Skipped for {item.task.name}", found.result.outcome))
        else:
            navigation.check(self.app, item.task.name, found.result)

    def action_rerun(self) -> None:
        task, name = self._chosen
        self.command(lambda: checks.rerun(self.workspace, task, name), f"Running {name} again.")

    async def action_override(self) -> None:
        task, name = self._chosen

        def override(reason: str) -> str:
            checks.override(self.workspace, task, name, reason)
            return f'Let {name} through for "{task}".'

        hint = "Why may this commit pass? The reason goes into the audit log and the task's evidence."
        await self.app.push_screen(
            dialogs.Prompt(f"Override {name} for {task}", hint, verb="Override", submit=override)
        )

    @property
    def _chosen(self) -> tuple[str, str]:
        item = self.items[self.index]
        return item.task.name, item.found.result.name if item.found else ""


def _rows(views: Sequence[TaskView], found: Sequence[Measurement]) -> list[CheckRow]:
    """Puts what stops a task first, then what is running, and then each task's other results."""
    of_task: dict[int, list[Measurement]] = defaultdict(list)
    for each in found:
        of_task[each.task].append(each)
    ordered = sorted(views, key=lambda view: (not view.task.live, -view.task.id))
    rows = [CheckRow(view, None) for view in ordered if _running(view)]
    rows += [row for view in ordered for row in _rows_of(view, of_task[view.task.id])]
    return sorted(rows, key=lambda row: not row.stops_task)


def _rows_of(view: TaskView, newest_first: Sequence[Measurement]) -> list[CheckRow]:
    """Returns a task's failures, past ones too, then its passes, and one row for all that were skipped."""
    latest = {each.result.name: each for each in reversed(newest_first)}
    # A check that could not run is tried again and again, and its last try stands for them all.
    failures = {(it.commit, it.result.name): it for it in reversed(newest_first) if _objects(it.result)}
    rows = [CheckRow(view, it, past=latest[it.result.name] is not it) for it in reversed(failures.values())]
    rows += [
        CheckRow(view, it)
        for it in latest.values()
        if it.result.status is Status.PASSED and not _objects(it.result)
    ]
    if skipped := [it for it in latest.values() if it.result.status is Status.SKIPPED]:
        reasons = "\n".join(f"{it.result.name}: {it.result.outcome}" for it in skipped)
        together = replace(skipped[-1], result=Result("checks", Status.SKIPPED, reasons))
        rows.append(CheckRow(view, together, skipped=tuple(it.result.name for it in skipped)))
    return rows


def _objects(result: Result) -> bool:
    return result.fell_short or bool(result.flags)


def _running(view: TaskView) -> bool:
    """Says whether a task's checks are running. A merge runs them too, before it lands."""
    busy = view.state is TaskState.CHECKING or (view.task.phase is Phase.ACTING and bool(view.why))
    return busy and view.state is not TaskState.WAITING and view.task.leader is None


def _checks(width: int) -> int:
    return 16 if width >= 100 else 8


def _names(width: int) -> int:
    return max(8, min(20, width // 6))
