"""The `project` commands, which keep the list of projects. They also work outside a repository."""

import sys
import time
from pathlib import Path
from typing import Any

from forge_tui.cli import colour, shapes
from forge_tui.cli.layout import table
from forge_tui.cli.registry import Invocation, argument, command, text_or_stdin
from forge_tui.clock import iso
from forge_tui.commands import far_side, new_project, projects
from forge_tui.commands.overview import GateView
from forge_tui.config.forge import Project
from forge_tui.errors import ConfigError
from forge_tui.projects import ssh
from forge_tui.projects.board import ProjectBoard
from forge_tui.projects.status import ProjectState, ProjectStatus, StatusReader

_NAME = argument("name")
_AS = argument("--name", help="what to call it (its folder's name unless given)")


def shape(glance: ProjectStatus) -> dict[str, Any]:
    board, known = glance.board, glance.board or ProjectBoard()
    return {
        "name": glance.project.name,
        "path": glance.project.address,
        "host": glance.project.host and str(glance.project.host),
        "last_seen": glance.last_seen and iso(glance.last_seen),
        "state": glance.state,
        "problem": glance.problem or None,
        "daemon": glance.daemon,
        "progress": board and {"done": board.done, "total": board.total},
        "cost": board
        and {"tokens": board.cost.tokens, "dollars": board.cost.dollars, "partial": board.cost.partial},
        "working": list(known.working),
        "gates": [shapes.gate(GateView(it, known.task_name(it))) for it in known.gates],
        "alerts": [shapes.alert(alert) for alert in known.alerts],
    }


def _status_of(project: Project) -> ProjectStatus:
    return StatusReader().survey([project])[0]


def _next_step(status: ProjectStatus) -> str:
    if status.state in (ProjectState.UNREACHABLE, ProjectState.OTHER_VERSION):
        return status.problem
    if status.problem:
        return f"Before it can open, in {status.project.address}: {status.problem}"
    closed = status.state is ProjectState.CLOSED
    return f"Start it with `forge-tui project open {status.project.name}`." if closed else ""


@command(
    "project add",
    "List a repository that exists, here or on another machine.",
    argument("path", nargs="?", default=".", help="its folder, or ssh://[USER@]HOST[:PORT]/PATH"),
    _AS,
)
def add(call: Invocation) -> None:
    project = projects.add_typed(call.folder, call.args.path, call.args.name, may_prompt=call.interactive)
    status = _status_of(project)
    call.report(shape(status), f"Listed {project.address} as {project.name}. {_next_step(status)}")


@command(
    "project new",
    "Make a repository, or clone one, with a mission and a config.",
    argument("source", metavar="NAME-OR-URL"),
    argument("--mission", default="", help="what the project is for; - reads standard input"),
    argument("--pack", help="its default pack"),
    argument("--agent", help="its default agent"),
    argument("--path", type=Path, metavar="DIR", help="its folder (./NAME unless given)"),
    _AS,
)
def new(call: Invocation) -> None:
    args = call.args
    mission = text_or_stdin(args.mission)
    made = new_project.create_project(
        new_project.ProjectRequest(
            args.source, call.folder, mission, args.pack, args.agent, args.path, args.name
        )
    )
    status, verb = _status_of(made.project), "Cloned" if made.cloned else "Made"
    notes = [note for note in made.notes if note != status.problem]
    lines = [f"{verb} {made.project.name} in {made.project.path}.", *notes, _next_step(status)]
    call.report({**shape(status), "notes": notes}, "\n".join(lines))


@command("project list", "Show every project's state, progress and cost.", reads_only=True)
def listing(call: Invocation) -> None:
    def row(status: ProjectStatus) -> tuple[object, ...]:
        board = status.board
        figures: tuple[object, ...] = (None,) * 4
        if board:
            needs = len(board.gates) + len(board.alerts)
            figures = (f"{board.done}/{board.total}", len(board.working), needs, board.cost_label or None)
        return status.project.name, status.state, *figures, status.project.address

    found = projects.statuses()
    headings = ("project", "state", "done", "working", "needs you", "cost", "path")
    empty = "No projects. List one with `forge-tui project add`, or make one with `forge-tui project new`."
    problems = [
        f"{status.project.name}: {status.explanation(time.time())}" for status in found if status.problem
    ]
    text = colour.joined([table(headings, map(row, found), empty, limit=None), *problems], "\n\n")
    call.report([shape(status) for status in found], text)


@command("project open", "Start a project's daemon in the background.", _NAME)
def start(call: Invocation) -> None:
    name, pid = call.args.name, projects.start(call.args.name).pid
    call.report({"name": name, "daemon": pid}, f"{name} is open. Its daemon is process {pid}.")


@command("project close", "Stop a project's daemon and roles. Work is kept.", _NAME)
def stop(call: Invocation) -> None:
    projects.stop(name := call.args.name)
    call.report({"name": name, "daemon": None}, f"{name} is closed. Worktrees, mail and gates are kept.")


@command("project remove", "Forget a project. No file is deleted.", _NAME)
def remove(call: Invocation) -> None:
    project, runs = projects.forget(call.args.name)
    still = " It is still running: `forge-tui stop` there ends it." if runs else ""
    still = f" Nothing was stopped on {project.host}." if project.host else still
    data = {"name": project.name, "path": project.address, "running": None if project.host else runs}
    call.report(data, f"Forgot {project.name}. Its files are kept in {project.address}.{still}")


@command("project serve", "Answer one request from another machine. forge-tui runs this over ssh.")
def serve(call: Invocation) -> None:
    if call.interactive:
        raise ConfigError("This is for forge-tui on another machine. Run `forge-tui project add` there.")
    print(far_side.serve(sys.stdin.buffer.read(ssh.MOST_BYTES)))
