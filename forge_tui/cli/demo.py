"""The `demo` command, which shows scripted agents at work in a scratch repository."""

import json

from forge_tui.cli import shapes
from forge_tui.cli.log import line
from forge_tui.cli.registry import Invocation, argument, command, say, warn
from forge_tui.commands import tasks
from forge_tui.commands.closing_card import closing_card
from forge_tui.demo.script import TASK
from forge_tui.demo.stage import PACE, play_headless, scratch_project
from forge_tui.demo.story import NEXT
from forge_tui.errors import ConfigError, ForgeError
from forge_tui.repo import commits


@command(
    "demo",
    "Watch scripted agents take a task through four-pack in a scratch repository.",
    argument("--headless", action="store_true", help="approve the plan, print the audit log, and exit"),
    reads_only=True,
)
def demo(call: Invocation) -> int:
    if not (call.args.headless or call.interactive):
        raise ConfigError("The demo's cockpit needs a terminal. Use `forge-tui demo --headless` without one.")
    with scratch_project(pace=0 if call.args.headless else PACE) as workspace:
        if not call.args.headless:
            code = call.open_cockpit(workspace, demo=True)
            say(f"\n{NEXT}")
            return code
        tell = warn if call.args.json else say
        tell("The agents in this demo are scripted. The commits, helpers, checks and gate are real.")
        landed = play_headless(
            workspace, lambda e: say(json.dumps(shapes.event(e)) if call.args.json else line(e))
        )
        if not landed:
            raise ForgeError("The demo's work did not land. The log above says where it stopped.")
        tell("\n  ".join(["\nLanded on main:", *commits.summaries(workspace.git, "main")]))
        card = closing_card(workspace, tasks.find(workspace, TASK[0]).id)
        tell("\n  ".join([f"\n{TASK[0]}:", *(f"{label:<9} {it}" for label, it in card.tally.rows.items())]))
        tell(f"\n{NEXT}")
    return 0
