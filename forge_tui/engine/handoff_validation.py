"""Validates a commit that a role, or the operator in its place, wants to hand to the next stage."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from forge_tui import artifacts
from forge_tui.checks.flags import flags
from forge_tui.engine import outputs, own_change
from forge_tui.engine.settings import check_settings
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.pipeline import rules
from forge_tui.pipeline.handoff import listed, path_problems
from forge_tui.pipeline.output import Output, with_output
from forge_tui.pipeline.task import Task
from forge_tui.repo import commits, listing
from forge_tui.repo.git import Git
from forge_tui.repo.merging import own_changes
from forge_tui.text import one_line


@dataclass(frozen=True)
class HandoffClaim:
    """What the sender says about its commit."""

    head: str | None = None
    named: str | None = None
    draft: Path | None = None
    finished: bool = True
    """False when the task is being sent back, and the stage need not have produced anything."""
    spared: tuple[str, ...] = ()
    """Uncommitted paths that are not the sender's."""
    output: str | None = None
    """The stage's output, if it came with the request and not as a file."""


@dataclass(frozen=True)
class ValidHandoff:
    commit: str
    problems: list[str]
    changed: tuple[str, ...] = ()
    """The paths that this stage has changed since its input commit."""
    merged: bool = False
    flags: tuple[str, ...] = ()
    files: "tuple[artifacts.File, ...]" = ()
    output: Output | None = None


def validate(workspace: Workspace, git: Git, task: Task, claim: HandoffClaim) -> ValidHandoff:
    pack, start, head = workspace.store.pack(task), task.input or "", git.commit("HEAD")
    if head is None:
        raise ForgeError(f"HEAD is not a commit. Run: git checkout {start[:10]}")
    data_file = pack.stages[task.stage].output
    problems = _unclean(workspace, git, claim, data_file)
    if claim.head not in (None, head):
        problems.append("this request is stale: HEAD has moved since it was made. Call again.")
    if claim.named is not None:
        problems += _named_problems(git, claim.named, head, start)
    if not git.descends(head, start) and not _drops_a_secret(workspace, git, task, head):
        problems.append(
            f"HEAD (commit {head[:10]}) does not descend from this stage's input commit {start[:10]}. "
            f"Run: git merge {start[:10]}"
        )
        return ValidHandoff(head, problems)
    merged = task.merge_in if task.merge_in and git.descends(head, task.merge_in) else None
    changed = own_changes(git, start, head, merged)
    problems += path_problems(pack, task.stage, changed, start)
    output, faults = outputs.read(git, task, pack, claim.output) if claim.finished else (None, [])
    problems += faults
    first = workspace.store.assignments.of_task(task.id)
    produced = artifacts.collect(
        git.path, pack.stages[task.stage], start, head, first[0].opened if first else None
    )
    # A stage that resolves a conflict produced its files on an earlier turn.
    problems += produced.problems if claim.finished and not task.merge_in else []
    # Where `integrity` runs, its findings say the same.
    quiet = problems or any(map(pack.is_integrity, pack.all_checks))
    flagged = () if quiet else flags(workspace.git, merged or task.base or head, head, check_settings(pack))
    return ValidHandoff(
        head, problems, tuple(changed), merged is not None, tuple(flagged), tuple(produced.files), output
    )


def accept(workspace: Workspace, task: Task, found: ValidHandoff) -> Task:
    """Keep the artifacts, and return the task at its new commit. Call it in the transaction of the move."""
    stage = workspace.store.pack(task).stages[task.stage]
    artifacts.keep(
        workspace.store, workspace.state / "artifacts", task, stage.name, found.commit, found.files
    )
    task = rules.on_committed(task, found.commit, wrote=bool(found.changed), merged=found.merged)
    wrote = not stage.keeps_behaviour and any(not path.endswith(".md") for path in found.changed)
    task = replace(task, flags=found.flags, wrote_behaviour=task.wrote_behaviour or wrote)
    if found.output:
        task = replace(task, outputs=with_output(task.outputs, found.output))
    return own_change.note_handoff(workspace, task)


def _drops_a_secret(workspace: Workspace, git: Git, task: Task, head: str) -> bool:
    """Whether the stage's input has a secret in its history, which only a rewrite can take out."""
    from forge_tui.checks.secrets.scan import scan_outgoing

    if not (task.base and task.input and git.descends(head, task.base)):
        return False
    return any(leak.certain for leak in scan_outgoing(workspace.git, task.base, task.input))


def is_scratch(letters: str, path: str, output: str) -> bool:
    """Whether an entry of git's status never lands: it is untracked, and in tmp/ or the stage's output."""
    return letters == "??" and (path.startswith("tmp/") or path == output)


def _unclean(workspace: Workspace, git: Git, claim: HandoffClaim, output: str) -> list[str]:
    """Complain of uncommitted work, apart from the draft, the output, tmp/ and `.worktreeinclude` copies."""
    entries = listing.status(git, untracked=True)
    copied = set(workspace.worktrees.included()) if entries else set()
    dirty = [
        path
        for letters, path in entries
        if not (is_scratch(letters, path, output) or (letters == "??" and path in copied))
        and git.path / path != claim.draft
        and not any(path == each or (each[-1] == "/" and path.startswith(each)) for each in claim.spared)
    ]
    if dirty and git.path == workspace.root:
        return [
            f"the worktree is not clean: {listed(dirty)}. "
            "Commit what is yours; ask the operator about the rest."
        ]
    if dirty:
        return [f"the worktree is not clean. Commit or remove these uncommitted changes: {listed(dirty)}"]
    return ["a merge is under way. Commit it, or run: git merge --abort"] if git.commit("MERGE_HEAD") else []


def _named_problems(git: Git, named: str, head: str, start: str) -> list[str]:
    fix, commit = "Remove the commit line to hand over HEAD.", head if named == "HEAD" else None
    if re.fullmatch(r"[0-9a-fA-F]{4,64}", named):
        commit = commits.by_prefix(git, named)
    if commit is None:
        return [f'commit "{one_line(named, 64)}" does not resolve to exactly one commit object. {fix}']
    if not git.descends(commit, start):
        return [f"commit {named} does not descend from this stage's input commit {start[:10]}. {fix}"]
    return [] if commit == head else [f"commit {named} is not your HEAD (commit {head[:10]}). {fix}"]
