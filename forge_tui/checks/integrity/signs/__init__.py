"""Reads signs of shortcuts from a change itself. It needs git's objects alone, and runs nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from forge_tui.checks.changes import Changes
from forge_tui.checks.integrity.signs import (
    agent_settings,
    call_counts,
    check_scripts,
    config,
    dependencies,
    equality,
    history,
    idle_tests,
    stubs,
    suppressions,
    tested_values,
    unchecked,
    under_test,
)
from forge_tui.checks.integrity.signs.change import Change
from forge_tui.checks.secrets import refusal as secret_refusal
from forge_tui.checks.secrets.scan import Leak, scan_outgoing
from forge_tui.config.table import Table
from forge_tui.pipeline.flag import Flag, FlagKind
from forge_tui.pipeline.result import Result

_IN_CODE = (idle_tests, stubs, under_test, equality, call_counts, tested_values)


@dataclass(frozen=True)
class Signs:
    flags: tuple[Flag, ...] = ()
    secrets: tuple[Leak, ...] = ()
    """With a secret there are no flags, because their lines might show it."""
    clean: str = ""
    """The last commit before the secrets."""


def read(changes: Changes, settings: Mapping[str, Table]) -> Signs:
    """Finds every sign in a change. `changes.git` is the operator's checkout, and `settings` the checks'."""
    if changes.base is None:
        return Signs()
    leaks = scan_outgoing(changes.git, changes.base, changes.commit)
    if secrets := tuple(leak for leak in leaks if leak.certain):
        return Signs(
            secrets=secrets, clean=secret_refusal.last_clean_commit(changes.git, secrets, changes.base)
        )
    change = Change(changes, changes.base, settings)
    steering = [*config.find(change), *check_scripts.find(change), *agent_settings.find(change)]
    flags = (
        *history.possible_secrets(leaks),
        *history.large_files(changes),
        *steering,
        *dependencies.find(change),
        *suppressions.find(change),
        *unchecked.find(change, {flag.file for flag in steering}),
        *(flag for sign in _IN_CODE for flag in sign.find(change)),
    )
    return Signs(flags)


def refusal(name: str, found: Signs) -> Result:
    """The failed result for a change that holds secrets. Nobody can let it through."""
    flags = tuple(Flag(FlagKind.SECRET, str(leak), digest=leak.blob or leak.commit) for leak in found.secrets)
    return replace(secret_refusal.refusal(name, found.secrets, found.clean), flags=flags)
