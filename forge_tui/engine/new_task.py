"""Adds a new task to the store, under a name and a branch that are free."""

import time
from dataclasses import replace

from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.pipeline.pack import Pack
from forge_tui.pipeline.task import Task
from forge_tui.repo import refs
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.text import one_line


def insert_task(workspace: Workspace, task: Task, pack: Pack, actor: str) -> Task:
    """Store the task with a snapshot of its pack and a short name of its own. It has not started yet."""
    store = workspace.store
    with store.transaction():
        require_free(workspace, task.name)
        slug = _free_slug(workspace, task)
        task = store.tasks.add(
            replace(task, slug=slug, pack=store.snapshot(pack.for_task(slug)), created=time.time())
        )
        store.audit.record(
            AuditKind.TASK_ADDED, actor, one_line(task.text, 200), task, pack=pack.name, target=task.target
        )
    return task


def target_and_tip(workspace: Workspace, wanted: str) -> tuple[str, str]:
    branch = wanted or workspace.git.branch()
    if not branch:
        raise ForgeError(
            "HEAD is detached, so the task has no branch to land on. Check one out, or give --target."
        )
    if not refs.has_branch(workspace.git, branch):
        raise ForgeError(f'There is no branch "{one_line(branch)}" for the task to land on.')
    return branch, workspace.git.resolve(f"refs/heads/{branch}")


def require_free(workspace: Workspace, name: str) -> None:
    if workspace.store.tasks.live_named(name):
        raise ForgeError(f'A task named "{name}" is already under way. Choose another name, or cancel it.')


def _free_slug(workspace: Workspace, task: Task) -> str:
    newest, stem = workspace.store.tasks.newest(1), task.slug
    number = newest[0].id if newest else 1
    while workspace.store.tasks.with_slug(task.slug) or workspace.git.tip(task.branch):
        number += 1
        task = replace(task, slug=f"{stem}-{number}")
    return task.slug
