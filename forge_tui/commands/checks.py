"""Runs checks on a commit at the operator's request, and reads the results of the daemon's own runs."""

from collections.abc import Callable, Sequence

from forge_tui.checks.catalog import BUILT_IN
from forge_tui.commands.verdicts import override as override
from forge_tui.commands.verdicts import rerun as rerun
from forge_tui.config.project import FILE, NoConfig, load_config, parse_config
from forge_tui.config.table import Table
from forge_tui.engine import trust
from forge_tui.engine.settings import Settings, settings_of
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ConfigError, suggest
from forge_tui.pipeline.result import Result, Status
from forge_tui.repo.git import Git
from forge_tui.repo.location import require_commits
from forge_tui.store.rows import Measurement as Measurement
from forge_tui.text import one_line


def run(
    workspace: Workspace,
    names: Sequence[str],
    base: str | None,
    *,
    commit: str | None = None,
    progress: Callable[[str, str], None] = lambda _name, _text: None,
    finished: Callable[[Result], None] = lambda _result: None,
) -> list[Result]:
    """Check `commit` or HEAD in a clean checkout, as the daemon would, but always afresh."""
    from forge_tui.engine.check_runs import CheckRunner

    judged = commit_named(workspace, commit)
    settings = trusted_settings(workspace, names)
    wanted, fork = chosen(settings, names), None
    if base is not None:
        start = commit_named(workspace, base, "--base")
        fork = workspace.git.merge_base(start, judged) or start
    runner = CheckRunner(workspace, settings.config)
    halts = (lambda _result: False) if names else _is_own_failure
    results = runner.check(
        settings.pack, wanted, judged, fork, progress=progress, finished=finished, halts=halts
    )
    found = {result.name: result for result in results}
    failed = ", ".join(result.name for result in results if halts(result))
    for name in (name for name in wanted if name not in found):
        summary = f"not started until these pass: {failed}; `forge-tui check {name}` runs it regardless"
        advisory = name in settings.pack.checks and bool(settings.pack.checks[name].get("advisory"))
        found[name] = Result(name, Status.SKIPPED, summary, advisory=advisory)
        finished(found[name])
    return [found[name] for name in wanted]


def _is_own_failure(result: Result) -> bool:
    return result.blocks and not result.preexisting


def commit_named(workspace: Workspace, revision: str | None, option: str = "--commit") -> str:
    """Returns the commit that an option names, or HEAD, as seen from the operator's current checkout."""
    here = Git(workspace.location.here)
    if revision is None:
        return require_commits(here)
    if not (found := revision and here.commit(revision)):
        raise ConfigError(f'{option} "{one_line(revision)}" is not a commit.')
    return found


def trusted_settings(workspace: Workspace, names: Sequence[str] = ()) -> Settings:
    """Loads the settings, and fails unless their commands are trusted. Named checks need no forge.toml."""
    try:
        config = load_config(workspace.root)
    except NoConfig:
        if not names:
            raise
        config = parse_config(Table({}, FILE), workspace.root)
    settings = settings_of(config)
    trust.require(workspace, trust.config_commands(settings))
    return settings


def chosen(settings: Settings, names: Sequence[str] = ()) -> list[str]:
    """Returns the checks that are named, or else all of the project's."""
    table, pack = settings.config.table, settings.pack
    every = (*table.named("checks"), *(pack.all_checks if "pack" in table else ()))
    known = {*pack.checks, *pack.all_checks, *BUILT_IN}
    for name in set(names) - known:
        raise ConfigError(f'There is no check "{one_line(name)}". {suggest(name, known)}')
    if not (names or every):
        raise ConfigError(f'{FILE} sets up no check. Add [checks.tests] with run = "your test command".')
    return list(dict.fromkeys(names or every))


def latest(workspace: Workspace, most: int) -> list[Measurement]:
    """Returns the newest results of the daemon's checks, of every task, newest first."""
    return workspace.store.measurements.newest(most)
