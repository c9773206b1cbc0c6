"""The `init`, `trust` and `doctor` commands, which get a repository ready for its first task."""

from forge_tui.cli.layout import table
from forge_tui.cli.registry import Invocation, argument, command, say, warn
from forge_tui.cli.trial import TIMEOUT, finding_shape, show_trial, trial_shape
from forge_tui.commands import checks, doctor, setup
from forge_tui.commands.diagnosis import Level
from forge_tui.commands.packs import shown
from forge_tui.commands.trial.steps import Ending
from forge_tui.engine import trust
from forge_tui.errors import ConfigError, ForgeError
from forge_tui.text import count

_YES = argument("--yes", "-y", action="store_true", help="do not ask")


@command(
    "init",
    "Write forge.toml, trust its commands, and try them on HEAD.",
    argument("--pack", help=f"the default pack ({setup.FIRST_PACK} unless given)"),
    argument("--agent", help="the default agent (the first one installed unless given)"),
    argument("--from-swarmforge", action="store_true", help="convert swarmforge/ into forge.toml and a pack"),
    argument("--ask-before-landing", action="store_true", help="have every task wait for your approval"),
    argument("--dry-run", action="store_true", help="list what would be written, and write nothing"),
    argument("--no-trial", action="store_true", help="do not try the commands"),
    TIMEOUT,
    _YES,
)
def init(call: Invocation) -> None:
    workspace, dry, asks = call.workspace, call.args.dry_run, call.args.ask_before_landing
    if not call.args.from_swarmforge:
        proposal = setup.propose(workspace, call.args.pack, call.args.agent, ask_before_landing=asks)
    elif call.args.pack or call.args.agent:
        raise ConfigError("--from-swarmforge takes the pack and the agents from the conf. Give it alone.")
    else:
        proposal = setup.propose_conversion(workspace, ask_before_landing=asks)
    root = workspace.root
    paths = [shown(path, root) for path in proposal.writes]
    if not call.args.json:
        say("\n".join([proposal.text, *(f"Note: {note}" for note in proposal.notes)]).strip() + "\n")
        pack = proposal.settings.pack
        offer = " With --ask-before-landing, it waits for you." if setup.lands_unasked(pack) else ""
        say(f"{setup.what_lands(pack, workspace.git.branch())}{offer}\n")
    if not dry:
        then = "" if call.args.no_trial else " They are then tried on HEAD."
        if not call.confirm(f"Write this as forge.toml, and trust its commands?{then}"):
            raise ForgeError("Nothing was written.")
        setup.write(workspace, proposal)
    if not call.args.json:
        say("\n".join(["Would write:" if dry else "Wrote:", *(f"  {path}" for path in paths)]))
        if not call.args.no_trial:
            say(f"The trial keeps its logs and the caches that it fills in {shown(workspace.state, root)}.")
    trial = None if dry or call.args.no_trial else show_trial(call)
    text = proposal.text
    if trial and trial.suite_seconds is not None:
        text = setup.write_mutation_budget(workspace, text, trial.suite_seconds)
    if text != proposal.text and not call.args.json:
        say("From the tests' time, `budget` was set in [checks.mutation].")
    data = {"writes": paths, "config": text, "notes": proposal.notes, "trial": trial_shape(trial)}
    missing = proposal.settings.missing_programs(proposal.settings.pack)
    first = f"No task can run yet. {missing[0]}\nAfter that, commit" if missing else "Commit"
    call.report(data, "" if dry else f"\n{first} forge.toml, then run `forge-tui`.")


@command("trust", "Accept the commands that this repository's config and packs would run.", _YES)
def accept(call: Invocation) -> None:
    new = setup.untrusted(call.workspace)
    if new and not call.args.json:
        say("\n".join(["This repository's config would run:", *(f"  {line}" for line in new)]))
    if new and not call.confirm("Trust these?"):
        raise ForgeError("Nothing was trusted.")
    trust.accept(call.workspace, new)
    call.report(
        {"trusted": new}, f"Trusted {count(len(new), 'command')}." if new else "Nothing new to trust."
    )


@command(
    "doctor",
    "Look for whatever would get in the way.",
    argument("--trial", action="store_true", help="also try the config's commands on HEAD, as init does"),
    TIMEOUT,
    reads_only=True,
)
def examine(call: Invocation) -> int:
    found, trial = doctor.examine(call.folder), None
    if not call.args.json:
        say(
            table(("what", "status", "detail"), ((it.name, it.status, it.detail) for it in found), limit=None)
        )
    problems = [(it.detail, it.exit_code) for it in found if it.status is Level.ERROR]
    if call.args.trial:
        try:
            checks.trusted_settings(call.workspace)
        except ForgeError as error:
            problems.append((str(error), error.exit_code))
        else:
            trial = show_trial(call)
    rows = dict.fromkeys((*found, *(trial.findings if trial else ())))
    call.report({"checks": list(map(finding_shape, rows)), "trial": trial_shape(trial)}, "")
    for text in dict(problems):
        warn(f"forge-tui: {text}")
    if trial and trial.ending is Ending.INTERRUPTED:
        return 130
    return max((code for _, code in problems), default=0)
