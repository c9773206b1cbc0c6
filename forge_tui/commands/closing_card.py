"""Sums up ended tasks: what landed, lines changed, tests, mutants, findings, time and cost.

A figure that nothing measured is None, and is never worded as zero.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from forge_tui.clock import span
from forge_tui.commands.task_details import task_diff
from forge_tui.engine import costs, races
from forge_tui.engine.costs import Figures
from forge_tui.engine.evidence import Evidence, evidence_of
from forge_tui.engine.landed import what_landed
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline import facts, race
from forge_tui.pipeline.landing import checks_that_test
from forge_tui.pipeline.pack import Pack
from forge_tui.pipeline.result import Result, Status
from forge_tui.pipeline.task import Phase, Task
from forge_tui.text import count, one_line


@dataclass(frozen=True)
class Lines:
    paths: frozenset[str]
    added: int
    removed: int

    @property
    def words(self) -> str:
        return f"+{self.added} -{self.removed} in {count(len(self.paths), 'file')}" if self.paths else "none"


@dataclass(frozen=True)
class Tests:
    passed: bool
    """Whether every test check passed when it last ran."""
    ran: int | None

    @property
    def words(self) -> str:
        number = "not counted" if self.ran is None else f"{self.ran} ran"
        return f"{'passed' if self.passed else 'failed'}, {number}"


@dataclass(frozen=True)
class Mutants:
    score: float
    """The percentage that the tests killed."""
    judged: int | None
    killed: int | None
    """The first release stored the score without these two."""

    @property
    def words(self) -> str:
        if self.judged is None:
            return f"{self.score:g}% killed"
        return f"{self.killed} of {self.judged} killed ({self.score:g}%)"


@dataclass(frozen=True)
class Findings:
    accepted: int
    open: int

    @property
    def words(self) -> str:
        parts = ((self.accepted, "accepted by you"), (self.open, "not accepted"))
        return ", ".join(f"{number} {how}" for number, how in parts if number) or "none"


@dataclass(frozen=True)
class Tally:
    """The figures of one task, or of several together."""

    lines: Lines | None
    tests: Tests | None
    mutants: Mutants | None
    findings: Findings | None
    seconds: float
    """From being added until it ended."""
    cost: Figures

    @property
    def rows(self) -> dict[str, str]:
        """Each figure in words, under its label."""
        cost = "cost unknown" if self.cost.tokens is None else self.cost.label
        return {
            "Lines": self.lines.words if self.lines else "unknown",
            "Tests": self.tests.words if self.tests else "not measured",
            "Mutants": self.mutants.words if self.mutants else "not measured",
            "Findings": self.findings.words if self.findings else "not looked for",
            "Time": f"{span(self.seconds)} · {cost}",
        }


@dataclass(frozen=True)
class Card:
    task: Task
    landed: bool
    """Whether forge-tui put its change on its target."""
    tally: Tally
    undone_by: str | None = None
    """The task that has taken its change out again, or is doing so."""
    parts: tuple["Card", ...] = ()
    """A goal's tasks. Its figures are theirs, and only they have a diff or can be undone."""
    undoing: bool = False
    """Whether `undone_by` is still under way."""

    @property
    def outcome(self) -> str:
        task = self.task
        if self.landed:
            undone = f", {'being ' * self.undoing}undone by {self.undone_by}" if self.undone_by else ""
            return f"landed on {task.target}{undone}"
        return one_line(task.reason if task.phase is Phase.DONE else f"{task.phase}: {task.reason}")

    @property
    def can_undo(self) -> bool:
        task = self.task
        return task.phase is Phase.DONE and not (task.no_change or self.undone_by or self.parts)

    @property
    def rows(self) -> dict[str, str]:
        first_paragraph = self.task.text.strip().partition("\n\n")[0]
        return {"Landed" if self.landed else "Task": one_line(first_paragraph, 200), **self.tally.rows}


def closing_card(workspace: Workspace, task_id: int) -> Card:
    """Reads the card of a task. For one that is still live, it holds the figures so far."""
    store = workspace.store
    task = store.tasks.get(task_id)
    work, cost = races.picked_or_itself(store, task), costs.spending(store, task.id).total
    seconds = (task.ended or task.entered) - task.created
    if not store.candidates(task) and (children := store.tasks.children(task.id)):
        parts = [closing_card(workspace, child.id) for child in children]
        whole = total(parts)
        tally = Tally(whole.lines, whole.tests, whole.mutants, whole.findings, seconds, cost)
        return Card(task, any(part.landed for part in parts), tally, parts=tuple(parts))
    evidence, pack = evidence_of(store, work), store.pack(work)
    measured = (each.result for each in evidence.measurements)
    latest = list({it.name: it for it in measured if it.status is not Status.SKIPPED}.values())
    mutated = (it for it in latest if pack.kind_of(it.name) == "mutation" and it.figure is not None)
    tally = Tally(
        _lines(workspace, work),
        _tests(pack, latest),
        _all_mutants(Mutants(it.figure or 0, it.mutants, it.mutants_detected) for it in mutated),
        _findings(pack, latest, evidence),
        seconds,
        cost,
    )
    merged = work.phase is Phase.DONE and (facts.LANDED.of(work) or what_landed(workspace, work))
    undoing = store.tasks.lookup(facts.REVERTED_BY.of(work))
    undone_by = undoing.name if undoing and (undoing.live or undoing.phase is Phase.DONE) else None
    return Card(
        task, bool(merged) and not work.no_change, tally, undone_by, undoing=bool(undoing and undoing.live)
    )


def closing_cards(workspace: Workspace, task_ids: Sequence[int]) -> list[Card]:
    """Reads the cards of those tasks that have ended, and counts no work twice.

    A race speaks for its candidates, and a goal that is among them for its tasks.
    """
    store = workspace.store
    return [
        closing_card(workspace, task.id)
        for task in map(store.tasks.get, task_ids)
        if not (task.live or task.parent in task_ids or race.is_candidate(store.pack(task)))
    ]


def total(cards: Sequence[Card]) -> Tally:
    """Adds up several tasks. All count for time and cost, and only the finished ones for the rest.

    Every task runs the whole suite, so the tests are those of the last one to end.
    """
    ordered = sorted(cards, key=lambda card: card.task.ended or 0)
    done = [card.tally for card in ordered if card.task.phase is Phase.DONE]
    lines = [it.lines for it in done if it.lines]
    paths = frozenset(path for it in lines for path in it.paths)
    return Tally(
        Lines(paths, sum(it.added for it in lines), sum(it.removed for it in lines))
        if len(lines) == len(done)
        else None,
        next((it.tests for it in reversed(done) if it.tests), None),
        _all_mutants(it.mutants for it in done if it.mutants),
        _all_findings([it.findings for it in done if it.findings or it.lines is None or it.lines.paths]),
        sum(card.tally.seconds for card in cards),
        costs.combined(card.tally.cost for card in cards),
    )


def _lines(workspace: Workspace, task: Task) -> Lines | None:
    """With no diff, a task that has a commit and did not end unchanged has had its commits pruned."""
    files = task_diff(workspace, task)
    if not files and task.commit not in (None, task.base) and not task.no_change:
        return None
    paths = frozenset(file.path for file in files)
    return Lines(paths, sum(file.added for file in files), sum(file.removed for file in files))


def _tests(pack: Pack, latest: Sequence[Result]) -> Tests | None:
    names = checks_that_test(pack, latest)
    runs = [it for it in latest if it.name in names and it.status is not Status.ERROR]
    counts = [it.tests_ran for it in runs if it.tests_ran is not None]
    passed = all(it.status is Status.PASSED for it in runs)
    return Tests(passed, sum(counts) if counts else None) if runs else None


def _all_mutants(each: Iterable[Mutants]) -> Mutants | None:
    """Adds up the counts. Where one is missing, the lowest score stands for them all."""
    parts = list(each)
    if not parts:
        return None
    if not all(part.judged for part in parts):
        return Mutants(min(part.score for part in parts), None, None)
    judged, killed = sum(part.judged or 0 for part in parts), sum(part.killed or 0 for part in parts)
    return Mutants(1000 * killed // judged / 10, judged, killed)


def _all_findings(parts: Sequence[Findings | None]) -> Findings | None:
    """Adds up the findings. That there are none is said only if each task was looked at."""
    found = Findings(sum(it.accepted for it in parts if it), sum(it.open for it in parts if it))
    return found if found.accepted or found.open or (parts and all(parts)) else None


def _findings(pack: Pack, latest: Sequence[Result], evidence: Evidence) -> Findings | None:
    found = Findings(len(evidence.accepted), len(evidence.open_findings))
    looked = any(pack.is_integrity(it.name) and it.status is not Status.ERROR for it in latest)
    return found if looked or found.accepted or found.open else None
