"""Answers the lieutenant, which may read every project and propose a task. Only a gate starts one."""

import os
import stat
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from forge_tui.agent_requests.context import Refused, RequestContext
from forge_tui.agent_requests.note_done_ask import completion
from forge_tui.config import forge
from forge_tui.config.forge import LIEUTENANT, MISSION
from forge_tui.engine import transitions
from forge_tui.engine.new_task import insert_task
from forge_tui.engine.settings import load_settings
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.masking import mask
from forge_tui.pipeline import rules
from forge_tui.pipeline.gate import PROPOSAL
from forge_tui.pipeline.pack import Stage, StageKind
from forge_tui.pipeline.task import Task
from forge_tui.projects.status import ProjectStatus, StatusReader, workspace_of
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.store.rows import Reply
from forge_tui.text import clean, one_line, slug

MOST_PENDING = 10
_NAME_LIMIT, _TEXT_LIMIT, _MISSION_LIMIT = 80, 8000, 8000


def boards(call: RequestContext) -> Reply:
    _require_lieutenant(call)
    parts = [_describe(status) for status in StatusReader().survey(forge.local_projects())]
    return Reply(mask(clean("\n\n".join(parts))) or "No project is listed.")


def propose(call: RequestContext) -> Reply:
    _require_lieutenant(call)
    name, text = one_line(_visible(call.request.text("name"))), _visible(call.request.text("text"))
    if not 0 < len(name) <= _NAME_LIMIT:
        raise Refused(f"a task's name is one line of 1 to {_NAME_LIMIT} characters.")
    if not 0 < len(text) <= _TEXT_LIMIT:
        raise Refused(f"a task's text is 1 to {_TEXT_LIMIT} characters, so that the operator reads it all.")
    try:
        project = forge.find_project(call.request.text("project"))
        if project.host:
            raise Refused(f"{project.name} is on another machine, where only the operator adds tasks.")
        if (seen := StatusReader().survey([project])[0]).board is None:
            raise Refused(f"{project.name} is {seen.state}: {seen.problem}")
        task = _add_proposal(workspace_of(project), name, text)
    except ForgeError as error:
        raise Refused(str(error)) from None
    with call.store.transaction():
        call.store.audit.record(
            AuditKind.PROPOSED, call.role, f"{project.name}: {task.name}", project=project.name
        )
        return call.keep(Reply(f"PROPOSED: {task.name}\nIt starts if the operator approves it."))


def reply(call: RequestContext) -> Reply:
    """Answer the operator's message, and close it."""
    _require_lieutenant(call)
    if not (text := call.request.text("text").strip()):
        raise Refused("the reply is empty. Give its text, and run the command again.")
    with call.store.transaction():
        held = call.assignment()
        call.store.audit.record(
            AuditKind.REPLIED, call.role, text, mail=[str(n) for n in held.mail] if held else []
        )
        if held and not held.task and not held.unread:
            completion(call, held)
        return call.keep(Reply(f"REPLIED\n{call.whats_next()}"))


VERBS: dict[str, Callable[[RequestContext], Reply]] = {"boards": boards, "propose": propose, "reply": reply}


def _require_lieutenant(call: RequestContext) -> None:
    # A repository chooses its roles' names, but not where it lies.
    if call.role != LIEUTENANT or call.workspace.root != forge.lieutenant_home():
        raise Refused(f"{call.request.verb} is for the lieutenant alone. See: forge-agent --help")


def _visible(text: str) -> str:
    """Remove the characters that a model reads and the operator cannot see."""
    selectors = range(0xE0100, 0xE01F0)
    kept = (c for c in text if unicodedata.category(c) != "Cf" and ord(c) not in selectors)
    return mask("".join(kept).strip())


def _add_proposal(workspace: Workspace, name: str, text: str) -> Task:
    """Add a task whose pack begins with a gate. Rejecting a gate that no role precedes cancels the task."""
    store, settings = workspace.store, load_settings(workspace.root)
    target = settings.config.target or workspace.git.branch()
    if not target or not (tip := workspace.git.tip(target)):
        raise Refused("the project has no branch for a task to land on. Tell the operator.")
    pack = replace(settings.pack, stages=(Stage(StageKind.GATE, PROPOSAL), *settings.pack.stages))
    start = None if settings.pack.stages[0].is_role else tip
    task = Task(name, slug(name), text, 0, target, base=start, commit=start)
    with store.transaction():
        pending = [gate for gate in store.pending_gates() if gate.kind == PROPOSAL]
        if same := store.tasks.live_named(name):
            # The two databases do not commit together, so a request may come here twice.
            if same.text == text and any(gate.task == same.id for gate in pending):
                return same
            raise Refused(f'a task named "{name}" is under way there already. Choose another name.')
        if len(pending) >= MOST_PENDING:
            raise Refused(f"{MOST_PENDING} proposals await the operator there already. Wait for answers.")
        task = insert_task(workspace, task, pack, LIEUTENANT)
        return transitions.apply(workspace, rules.start(task, store.pack(task)))


def _describe(status: ProjectStatus) -> str:
    lines = [f"PROJECT: {status.project.name}", f"STATE: {status.state}"]
    lines += [f"PROBLEM: {one_line(status.problem, 300)}"] if status.problem else []
    if (board := status.board) is None:
        return "\n".join(lines)
    lines += [f"PROGRESS: {board.done} of {board.total} done", f"COST: {board.cost.label}", "MISSION:"]
    lines += [f"> {line}" for line in (mission(status.project.path) or "(none)").splitlines()]
    for card in board.cards:
        place = f"{card.state} at {card.stage}" if card.stage else card.state
        lines.append(f"TASK: {card.task.name} [{place}] {one_line(card.why, 300)}".rstrip())
        lines.append(f"> {one_line(card.task.text, 300)}")
    return "\n".join([*lines, *(f"ALERT: {one_line(alert.text, 300)}" for alert in board.alerts)])


def mission(root: Path) -> str:
    """Read the project's mission, unless it is a symlink, which could point at any file of the user's."""
    try:
        with os.fdopen(os.open(root / MISSION, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            plain = stat.S_ISREG(os.fstat(file.fileno()).st_mode)
            return clean(file.read(_MISSION_LIMIT)).strip() if plain else ""
    except OSError:
        return ""
