"""Gathers what the operator needs to answer a gate: its documents, diff, checks and cost."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from forge_tui.commands import comments, gates, goal_plans
from forge_tui.commands.comparison import Compared, compare
from forge_tui.commands.line_marks import marks_at, marks_by_commit
from forge_tui.engine.costs import Figures, combined, spending, spent_since
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline import facts
from forge_tui.pipeline.comments import Followed
from forge_tui.pipeline.gate import Gate, GateState, Topic
from forge_tui.pipeline.line_mark import LineMark
from forge_tui.pipeline.plan import Plan
from forge_tui.pipeline.result import Result
from forge_tui.pipeline.task import Task
from forge_tui.repo import history, lineage, listing, pushed
from forge_tui.repo.history import Commit, FileDiff
from forge_tui.text import clean

_DOCUMENTS = (".md", ".markdown", ".feature")
_DOCUMENT_LIMIT = 200_000


@dataclass(frozen=True)
class Document:
    path: str
    text: str


@dataclass(frozen=True)
class Review:
    gate: Gate
    task: Task | None
    cost: Figures
    """Of the task, or of the swarm for a gate that has none."""
    documents: tuple[Document, ...] = ()
    """Markdown and Gherkin that the task added or changed, as they are in the gate's commit."""
    diff: tuple[FileDiff, ...] = ()
    commits: tuple[Commit, ...] = ()
    checks: tuple[Result, ...] = ()
    """Measured on the gate's commit."""
    rejected: Gate | None = None
    """The last time that the operator asked for changes here."""
    since_rejection: tuple[FileDiff, ...] = ()
    commit_cost: Figures | None = None
    """Since a gate last showed another commit. None at the first, whose cost is the task's."""
    plan: Plan = ()
    """The tasks that approving starts."""
    candidates: tuple[Compared, ...] = ()
    author: str | None = None
    """The role that a rejection goes to."""
    marks: Mapping[str, tuple[LineMark, ...]] = field(default_factory=dict)
    """Uncovered lines and surviving mutants, by commit: the task's, or each candidate's."""
    followed: tuple[Followed, ...] = ()
    """The comments of `rejected`, with what has become of their lines."""
    pull_diff: tuple[FileDiff, ...] = ()
    """The pull request that the task has reviewed."""

    @property
    def cost_label(self) -> str:
        whole = "cost unknown" if self.cost.tokens is None else self.cost.label
        if self.commit_cost is None or self.cost.tokens is None:
            return whole
        return f"this commit {self.commit_cost.label} · the task {whole}"


def review(workspace: Workspace, identity: str | int) -> Review:
    store, gate = workspace.store, gates.find(workspace, identity)
    task = store.tasks.get(gate.task) if gate.task else None
    found = _gathered(workspace, gate, task)
    if found.candidates:
        return replace(found, author="its candidates")
    if task and gate.back_to is not None:
        return replace(found, author=store.pack(task).stages[gate.back_to].name)
    return found


def commit_diff(workspace: Workspace, commit: str) -> tuple[FileDiff, ...]:
    return tuple(history.diff(workspace.root, f"{commit}^", commit))


def _gathered(workspace: Workspace, gate: Gate, task: Task | None) -> Review:
    store = workspace.store
    if task and gate.topic is Topic.RACE:
        candidates = compare(workspace, task)
        each = (it.candidate.task for it in candidates)
        marks = {it.commit: marks_at(workspace, it, [it.commit]) for it in each if it.commit}
        return Review(gate, task, combined(it.cost for it in candidates), candidates=candidates, marks=marks)
    cost = spending(store, gate.task, recent=0).total
    if plan := goal_plans.plan_at(workspace, gate):
        return Review(gate, task, cost, plan=plan)
    if not (task and task.base and gate.commit):
        return Review(gate, task, cost)
    measured = store.measurements.of_task(task.id)
    merge = facts.TRIAL_MERGE.of(task)
    commits = {gate.commit, merge and merge.merged}
    checks = tuple({each.result.name: each.result for each in measured if each.commit in commits}.values())
    if gate.holds_secret:
        return Review(gate, task, cost, checks=checks)  # Its diff or its commits would show the secret.
    diff = history.diff(workspace.root, task.base, gate.commit)
    paths = [file.path for file in diff if file.status != "D" and file.path.lower().endswith(_DOCUMENTS)]
    made = tuple(history.commits(workspace.root, task.base, gate.commit))
    earlier = store.gates.before(gate)
    rejected = _last_rejection(gate, earlier)
    since = history.diff(workspace.root, rejected.commit, gate.commit) if rejected and rejected.commit else []
    before = next((old for old in earlier if old.commit not in (None, gate.commit)), None)
    return Review(
        gate=gate,
        task=task,
        cost=cost,
        documents=_documents(workspace, gate.commit, paths),
        diff=tuple(diff),
        commits=made,
        checks=checks,
        rejected=rejected,
        since_rejection=tuple(since),
        commit_cost=spent_since(store, before.closed or before.opened, task.id) if before else None,
        marks={gate.commit: ()} | marks_by_commit(workspace, task, gate.commit, made),
        followed=comments.follow(workspace, rejected.comments, gate.commit) if rejected else (),
        pull_diff=_pull_diff(workspace, gate, task),
    )


def _last_rejection(gate: Gate, earlier: list[Gate]) -> Gate | None:
    """The latest answer if it asked for changes, at whatever gate; else the latest at a gate of this kind."""
    answered = [it for it in earlier if it.state is not GateState.VOID and it.traits.takes_comments]
    # A rejected commit that held a secret would show it in what has changed since.
    relevant = (it for it in answered if (it is answered[0] or it.kind == gate.kind) and not it.holds_secret)
    return next((it for it in relevant if it.state is GateState.REJECTED), None)


def _pull_diff(workspace: Workspace, gate: Gate, task: Task) -> tuple[FileDiff, ...]:
    fork, head = facts.POST_FORK.read(gate.facts), facts.PULL_HEAD.of(task)
    if not (fork and lineage.trees_of(workspace.git, [fork, head])):
        return ()
    return tuple(history.diff(workspace.root, fork, head))


def _documents(workspace: Workspace, commit: str, paths: list[str]) -> tuple[Document, ...]:
    tree = listing.tree(workspace.git, commit) if paths else {}
    blobs = {path: tree[path].oid for path in paths if path in tree and tree[path].mode != listing.SUBMODULE}
    read = zip(blobs, pushed.contents(workspace.git, list(blobs.values())), strict=True)
    return tuple(_document(commit, path, raw) for path, (_, raw) in read)


def _document(commit: str, path: str, raw: bytes) -> Document:
    cut = f"\n\n[cut here: git show {commit[:10]}:{path} has the rest]" if len(raw) > _DOCUMENT_LIMIT else ""
    return Document(path, clean(raw[:_DOCUMENT_LIMIT]) + cut)
