"""The `task` commands, which add, show and steer tasks."""

import os
import subprocess
from dataclasses import asdict
from pathlib import Path
from typing import Any

from forge_tui.cli import cards, comparison, shapes
from forge_tui.cli.marked_diff import marked_diff
from forge_tui.cli.registry import MOST_BYTES, Invocation, argument, command, say, text_or_stdin
from forge_tui.cli.status import tasks_table
from forge_tui.commands import by_hand, checks, issues, races, tasks
from forge_tui.commands.closing_card import closing_card
from forge_tui.commands.editor import edit_text
from forge_tui.commands.line_marks import task_marks
from forge_tui.commands.overview import every_task, view_of_gate, view_of_task
from forge_tui.commands.revert import revert
from forge_tui.commands.task_details import task_details, task_diff
from forge_tui.config.table import read_text
from forge_tui.errors import ConfigError
from forge_tui.pipeline.brief import LONGEST_CRITERION, MOST_CRITERIA
from forge_tui.pipeline.task import Task

_NAME = argument("name")
TEXT = (
    argument("text", nargs="?", help="what is to be done; - reads standard input; without it, $EDITOR opens"),
    argument("--file", "-f", help="read the text from a file"),
)


def _changed(call: Invocation, task: Task, verb: str) -> None:
    view = view_of_task(call.workspace, task.id)
    place = f" at {view.stage}" if task.live else ""
    call.report(shapes.task(view), f'{verb} "{task.name}": {view.state}{place}.')


def text_of(call: Invocation, old: str = "") -> str:
    args = call.args
    if args.file and args.text is not None:
        raise ConfigError("Give the text or --file, not both.")
    if args.file or args.text is not None:
        given = args.file or args.text
        from_file = args.file and given != "-"
        return read_text(Path(given), limit=MOST_BYTES) if from_file else text_or_stdin(given)
    text = edit_text(old) if call.interactive else ""
    if not text.strip():
        raise ConfigError(
            "The task has no text. Give it as an argument, with --file, or as - for standard input."
        )
    return text


@command(
    "task add",
    "Add a task. It is stored at once, with or without a daemon.",
    argument("name", nargs="?"),
    *TEXT,
    argument("--pack", help="a pack's name or folder"),
    argument(
        "--race", metavar="A,B", help="agents, models or packs that each do it; you pick the one to land"
    ),
    argument("--priority", type=int, default=50, help="0 (first) to 99"),
    argument("--after", action="append", default=[], metavar="TASK", help="wait until TASK is done"),
    argument("--target", metavar="BRANCH", help="where it lands (your current branch unless given)"),
    argument(
        "--accept",
        action="append",
        default=[],
        metavar="TEXT",
        help=f"a criterion that a test must show; up to {MOST_CRITERIA}, "
        f"of {LONGEST_CRITERION} characters each",
    ),
    argument("--keeps-behaviour", action="store_true", help="a refactoring or docs: it needs no new test"),
    argument("--issue", type=int, metavar="N", help="start from this issue on the host"),
    argument("--pull", type=int, metavar="N", help="review this pull request, with the pack review-pr"),
    argument("--from-artifact", metavar="ID", help="start from an artifact, such as a findings report"),
)
def add(call: Invocation) -> None:
    args = call.args
    options = {"pack": args.pack, "priority": args.priority, "after": args.after, "target": args.target}
    options |= {"accept": args.accept, "keeps_behaviour": args.keeps_behaviour, "race": args.race}
    sources = [source for source in (args.issue, args.pull, args.from_artifact) if source is not None]
    if len(sources) > 1:
        raise ConfigError("Give only one of --issue, --pull and --from-artifact.")
    if sources:
        task = _add_from_source(call, options)
    elif args.name is None:
        raise ConfigError("Give the task a name: forge-tui task add NAME TEXT")
    else:
        task = tasks.add(call.workspace, args.name, text_of(call), **options)
    _changed(call, task, "Added")


def _add_from_source(call: Invocation, options: dict[str, Any]) -> Task:
    args = call.args
    workspace, text = call.workspace, text_of(call) if args.file or args.text else ""
    if args.issue is not None:
        it = issues.of_issue(workspace, args.issue, text)
    elif args.pull is not None:
        it = issues.of_pull(workspace, args.pull, text)
    else:
        it = issues.of_artifact(workspace, args.from_artifact, text)
    return it.add(workspace, args.name, **options)


@command("task list", "List every task.", reads_only=True)
def listing(call: Invocation) -> None:
    views = every_task(call.workspace)
    call.report([shapes.task(view) for view in views], tasks_table(views))


@command(
    "task show",
    "Show a task with its evidence report.",
    _NAME,
    argument("--diff", action="store_true", help="print what it landed, or else its change so far"),
    reads_only=True,
)
def show(call: Invocation) -> None:
    it = task_details(call.workspace, tasks.find(call.workspace, call.args.name).id)
    evidence = it.evidence
    card = None if it.view.task.live else closing_card(call.workspace, it.view.task.id)
    data = shapes.task(it.view) | {
        "commits": [{"commit": commit.sha, "subject": commit.subject} for commit in it.commits],
        "checks": [
            shapes.result(m.result) | {"stage": m.stage, "commit": m.commit} for m in evidence.measurements
        ],
        "approvals": [shapes.gate(view_of_gate(call.workspace, gate)) for gate in evidence.decisions],
        "overrides": [asdict(override) for override in evidence.overrides],
        "flags": evidence.flags,
        "findings": [shapes.flag(flag) | {"accepted": True} for flag in evidence.accepted]
        + [shapes.flag(flag) | {"accepted": False} for flag in evidence.open_findings],
        "criteria": [asdict(criterion) for criterion in evidence.criteria],
        "outputs": {it.view.pack.stages[each.stage].name: each.data for each in it.view.task.outputs},
        "skipped": list(evidence.skipped),
        "candidates": list(map(comparison.shape, it.candidates)),
        "timeline": [shapes.event(event) for event in it.timeline],
        "card": card and cards.shape(card),
    }
    if call.args.diff:
        files = task_diff(call.workspace, it.view.task)
        patch = "".join(file.patch for file in files) or comparison.diffs(it.candidates)
        # In a pipe it stays a patch that git can apply.
        marked = marked_diff(files, task_marks(call.workspace, it.view.task)) if call.interactive else ""
        call.report(data | {"diff": patch}, marked or patch.removesuffix("\n"))
        return
    commits = "".join(f"\n- {commit.sha[:10]} {commit.subject}" for commit in it.commits)
    report = it.report + (f"\n### Candidates\n\n{comparison.text(it.candidates)}\n" if it.candidates else "")
    if it.view.pack.plan_gate is not None:
        report += f"\nThis is a goal. `forge-tui goal show {it.view.task.slug}` has its plan and its tasks.\n"
    report += f"\n### Commits on {it.view.task.branch}\n{commits}\n" if commits else ""
    call.report(data, (report + (f"\n{cards.text(card)}" if card else "")).rstrip("\n"))


@command(
    "task pick",
    "Take one candidate of a race, even before the others have finished.",
    _NAME,
    argument("candidate", nargs="?", help="its entry, unless NAME is the candidate's own"),
)
def pick(call: Invocation) -> None:
    _changed(call, races.pick(call.workspace, call.args.name, call.args.candidate), "Picked")


@command("task cancel", "End a task. Its commits stay on its branch.", _NAME)
def cancel(call: Invocation) -> None:
    _changed(call, tasks.cancel(call.workspace, call.args.name), "Cancelled")


@command("task retry", "Bring back a failed or cancelled task.", _NAME)
def retry(call: Invocation) -> None:
    _changed(call, tasks.retry(call.workspace, call.args.name), "Retrying")


@command("task revert", "Take a landed task's change out, through the same checks and landing.", _NAME)
def take_back(call: Invocation) -> None:
    _changed(call, revert(call.workspace, call.args.name), "Added")


@command("task edit", "Change a task's text.", _NAME, *TEXT)
def edit(call: Invocation) -> None:
    old = tasks.live(call.workspace, call.args.name).text
    _changed(call, tasks.edit(call.workspace, call.args.name, text_of(call, old)), "Edited")


@command(
    "task priority",
    "Change a task's priority.",
    _NAME,
    argument("priority", type=int, help="0 (first) to 99"),
)
def prioritise(call: Invocation) -> None:
    _changed(call, tasks.prioritise(call.workspace, call.args.name, call.args.priority), "Reprioritised")


@command("task pause", "Hold a task where it is.", _NAME)
def pause(call: Invocation) -> None:
    _changed(call, tasks.pause(call.workspace, call.args.name), "Paused")


@command("task resume", "Let a paused task go on.", _NAME)
def resume(call: Invocation) -> None:
    _changed(call, tasks.pause(call.workspace, call.args.name, paused=False), "Resumed")


@command("task start", "Start a task without waiting for those that it comes after.", _NAME)
def start(call: Invocation) -> None:
    _changed(call, tasks.start_now(call.workspace, call.args.name), "Started")


@command("task rerun", "Run a task's checks again.", _NAME, argument("check", nargs="?"))
def rerun(call: Invocation) -> None:
    _changed(call, checks.rerun(call.workspace, call.args.name, call.args.check), "Checking again")


@command(
    "task override",
    "Let one blocking check through.",
    _NAME,
    argument("check"),
    argument("--message", "-m", required=True, help="the reason, for the audit log"),
)
def override(call: Invocation) -> None:
    _changed(
        call,
        checks.override(call.workspace, call.args.name, call.args.check, call.args.message),
        "Overrode for",
    )


@command("task shell", "Open a shell in the task's worktree; without a terminal, print its path.", _NAME)
def shell(call: Invocation) -> None:
    path = by_hand.checkout(call.workspace, call.args.name)
    call.report({"worktree": str(path)}, str(path))
    if call.interactive and not call.args.json:
        say("Commit your changes and exit. `forge-tui task hand-back` then sends them through the checks.")
        subprocess.run([os.environ.get("SHELL") or "sh"], cwd=path, check=False)


@command("task hand-back", "Hand over what you committed by hand, through the same checks.", _NAME)
def hand_back(call: Invocation) -> None:
    _changed(call, by_hand.hand_back(call.workspace, call.args.name), "Handed back")
