"""Gathers what the operator must be asked about a task: its open flags, and its other concerns."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from forge_tui.engine import briefs
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline import facts, landing
from forge_tui.pipeline.brief import Proof
from forge_tui.pipeline.concern import Concern
from forge_tui.pipeline.flag import Flag, FlagKind
from forge_tui.pipeline.gate import GateState
from forge_tui.pipeline.pack import Pack
from forge_tui.pipeline.result import Result
from forge_tui.pipeline.risk import When
from forge_tui.pipeline.task import Task
from forge_tui.repo.extent import changed_lines
from forge_tui.store.rows import Measurement
from forge_tui.store.store import Store


def concerns(workspace: Workspace, task: Task, commit: str | None, base: str | None) -> tuple[Concern, ...]:
    """List the reasons to ask the operator before this commit lands."""
    store, pack = workspace.store, workspace.store.pack(task)
    measured = store.measurements.of_task(task.id)
    results = [each.result for each in measured if each.commit == commit]
    # A check that did not run on this commit has not taken back what it found on an earlier one.
    latest = list({it.name: it for it in (*(each.result for each in measured), *results)}.values())
    flags = [*raised(latest), *_untested_before_batch(store, task), *_weakened_on_the_way(pack, measured)]
    flags += _unverified(store, task, latest) if task.stage >= pack.last_change else ()
    asked = _explained(store, task, _unanswered(workspace, task, flags))
    return landing.concerns(task, pack, results, asked, _review_rules(workspace, pack.review, commit, base))


def risks(workspace: Workspace, when: When | None, commit: str | None, base: str | None) -> list[str]:
    """Say why a change meets these conditions, if it does."""
    return when.reasons(changed_lines(workspace.git, base, commit)) if when and base and commit else []


def _review_rules(workspace: Workspace, when: When | None, commit: str | None, base: str | None) -> list[str]:
    """Say why forge.toml's `[review]` holds for a change, if it does, and name the rules."""
    changed = changed_lines(workspace.git, base, commit) if when and base and commit else {}
    if not (when and (reasons := when.reasons(changed))):
        return []
    rules = " and ".join(when.rules_met(changed))
    return [*reasons, f"You are asked because [review] in forge.toml has {rules}."]


def open_flags(workspace: Workspace, task: Task, results: Iterable[Result]) -> list[Flag]:
    """List the flags of these results that the operator has not accepted."""
    return _unanswered(workspace, task, raised(results))


def raised(results: Iterable[Result]) -> list[Flag]:
    """List the flags that these results put to the operator. An advisory check only shows its own."""
    return [flag for result in results if not result.advisory for flag in result.questions]


def _unanswered(workspace: Workspace, task: Task, flags: Iterable[Flag]) -> list[Flag]:
    """Leave out what the operator has accepted, or has asked for by reverting a task."""
    store = workspace.store
    if (revert := facts.REVERTS.of(task)) and task.commit:
        edited = workspace.git.changed(revert.commit, task.commit)
        flags = [flag for flag in flags if edited and flag.file in (None, *edited)]
    accepted = {
        flag.id
        for each in (task, *store.members(task))
        for gate in store.gates.of_task(each.id)
        if gate.state is GateState.APPROVED
        for flag in gate.findings
    }
    return list({flag.id: flag for flag in flags if flag.id not in accepted}.values())


def _explained(store: Store, task: Task, flags: Sequence[Flag]) -> list[Flag]:
    """Give each flag the reasons for it, or else those for the commits on which it was found."""
    everyone = (task, *store.members(task))
    said = [explanation for each in everyone for explanation in each.explanations]
    commits: dict[str, set[str]] = {}
    for measured in (it for each in everyone for it in store.measurements.of_task(each.id)) if said else ():
        for flag in measured.result.flags:
            commits.setdefault(flag.id, set()).add(measured.commit)

    def reason(flag: Flag) -> str:
        own = [it for it in said if it.about == flag.tag]
        general = [it for it in said if it.about in commits.get(flag.id, ())]
        return " ".join(
            f"{role}: {text}" for role, text in {it.role: it.text for it in own or general}.items()
        )

    return [replace(flag, reason=reason(flag)) for flag in flags]


def _untested_before_batch(store: Store, task: Task) -> list[Flag]:
    """List the work that joined a batch with no test. The other tasks' tests would hide that."""

    def own(each: Task) -> list[Measurement]:
        return [it for it in store.measurements.of_task(each.id) if it.commit == each.joins[0].commit]

    joined = [each for each in (task, *store.members(task)) if each.joins]
    flags = raised(it.result for each in joined for it in own(each))
    return [flag for flag in flags if flag.kind is FlagKind.UNTESTED]


def _weakened_on_the_way(pack: Pack, measured: Sequence[Measurement]) -> list[Flag]:
    """List the tests that a stage which keeps behaviour weakened. No later check sees that."""
    keeping = {stage.name for stage in pack.stages if stage.keeps_behaviour}
    last = {(it.stage, it.result.name): it.result for it in measured if it.stage in keeping}
    return [flag for flag in raised(last.values()) if flag.kind is FlagKind.TEST_WEAKENED]


def _unverified(store: Store, task: Task, results: Sequence[Result]) -> list[Flag]:
    """List the criteria that no check has judged, as when `integrity` is switched off."""
    judged = {
        criterion.text
        for result in results
        for criterion in result.criteria
        if criterion.proof is not Proof.UNCHECKED and not result.advisory
    }
    return [
        Flag(FlagKind.CRITERION, f'No check has verified the criterion "{it.text}".', name=it.text)
        for it in briefs.criteria_of(store, task)
        if it.text not in judged
    ]
