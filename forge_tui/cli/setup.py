"""`init`, `trust` and `doctor`."""

from forge_tui.cli.layout import table
from forge_tui.cli.registry import Invocation, argument, command, say, warn
from forge_tui.commands import doctor, setup
from forge_tui.daemon import trust
from forge_tui.daemon.settings import load_settings
from forge_tui.errors import ConfigError, ForgeError
from forge_tui.text import count

_YES = argument("--yes", "-y", action="store_true", help="do not ask")


@command(
    "init",
    "Write forge.toml, and trust what it holds.",
    argument("--pack", help=f"the default pack ({setup.FIRST_PACK} unless given)"),
    argument("--agent", help="the default agent (the first one installed unless given)"),
    argument("--from-swarmforge", action="store_true", help="convert swarmforge/ into forge.toml and a pack"),
    argument("--dry-run", action="store_true", help="list what would be written, and write nothing"),
    _YES,
)
def init(call: Invocation) -> None:
    workspace, dry = call.workspace, call.args.dry_run
    if not call.args.from_swarmforge:
        proposal = setup.propose(workspace, call.args.pack, call.args.agent)
    elif call.args.pack or call.args.agent:
        raise ConfigError("--from-swarmforge takes the pack and the agents from the conf. Give it alone.")
    else:
        proposal = setup.propose_conversion(workspace)
    root = workspace.root
    paths = [str(path.relative_to(root) if path.is_relative_to(root) else path) for path in proposal.writes]
    if not call.args.json:
        say("\n".join([proposal.text, *(f"Note: {note}" for note in proposal.notes)]).strip() + "\n")
    if not dry:
        if not call.confirm("Write this as forge.toml, and trust its commands?"):
            raise ForgeError("Nothing was written.")
        setup.write(workspace, proposal)
    lines = ["Would write:" if dry else "Wrote:", *(f"  {path}" for path in paths)]
    lines += [] if dry else ["Commit forge.toml, then run `forge-tui`."]
    call.report({"writes": paths, "config": proposal.text, "notes": proposal.notes}, "\n".join(lines))


@command("trust", "Accept the commands that this repository's config and packs would run.", _YES)
def accept(call: Invocation) -> None:
    workspace = call.workspace
    new = trust.untrusted(workspace, trust.all_commands(workspace, load_settings(workspace.root)))
    if new and not call.args.json:
        say("\n".join(["This repository's config would run:", *(f"  {line}" for line in new)]))
    if new and not call.confirm("Trust these?"):
        raise ForgeError("Nothing was trusted.")
    trust.accept(workspace, new)
    call.report(
        {"trusted": new}, f"Trusted {count(len(new), 'command')}." if new else "Nothing new to trust."
    )


@command("doctor", "Look for whatever would get in the way.", reads_only=True)
def examine(call: Invocation) -> int:
    found = doctor.examine(call.folder)
    data = {"checks": [{"name": it.name, "status": it.status, "detail": it.detail} for it in found]}
    call.report(
        data,
        table(("what", "status", "detail"), ((it.name, it.status, it.detail) for it in found), limit=None),
    )
    for it in found:
        if it.status is doctor.Level.ERROR:
            warn(f"forge-tui: {it.detail}")
    return max(it.exit_code for it in found)
