"""Runs checks in checkouts that are set up for them."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from forge_tui import process
from forge_tui.checks.catalog import BUILT_IN
from forge_tui.checks.context import INSIDE_A_CHECK
from forge_tui.checks.running import queue
from forge_tui.checks.schedule import READS_FILES
from forge_tui.checks.shelf import Shelf
from forge_tui.config.forge import forge_settings
from forge_tui.config.user import load_user
from forge_tui.engine import refusals, trust
from forge_tui.engine.check_results import masked, without_submodules
from forge_tui.engine.confinement import Confiner
from forge_tui.engine.orphans import end_orphaned_commands
from forge_tui.engine.orphans import end_orphans as end_orphans
from forge_tui.engine.sandbox_status import is_shared
from forge_tui.engine.set_up import SetupFailed as SetupFailed
from forge_tui.engine.set_up import SetUpRunner
from forge_tui.engine.settings import check_settings
from forge_tui.engine.teardown import tear_down_orphans
from forge_tui.engine.warm_checkouts import WarmCheckouts
from forge_tui.masking import mask_file
from forge_tui.pipeline.brief import Brief
from forge_tui.pipeline.pack import Pack
from forge_tui.pipeline.result import Result


@dataclass
class CheckRunner(SetUpRunner):
    """Runs set-up commands and checks for one job."""

    measured: dict[str, str] = field(default_factory=dict)
    """What its last run of checks put on the shelf."""
    queues: bool = True
    """Whether its runs count against `max_checks`. A cluster has its own limit."""

    def check(
        self,
        pack: Pack,
        names: Sequence[str],
        commit: str,
        base: str | None,
        *,
        progress: Callable[[str, str], None] = lambda _name, _text: None,
        finished: Callable[[Result], None] = lambda _result: None,
        brief: Brief | None = None,
        halts: Callable[[Result], bool] = lambda _result: False,
        reuse: bool = False,
        side_by_side: bool = True,
    ) -> list[Result]:
        """Run checks on a commit. With `reuse`, what has passed on the same files is not run again.

        After a result that `halts`, no costly check starts, and one that did not start has no result.
        """
        from forge_tui.checks.runner import run_checks
        from forge_tui.engine.cluster.stand_in import stand_ins

        self.measured, self._descriptions, self._refused_set_ups = {}, {}, []
        launches: list[tuple[str, str]] = []
        trust.require(self.workspace, trust.pack_commands(pack))
        # One of them could still write in a checkout whose path is about to be used again.
        end_orphaned_commands(self.workspace)
        tear_down_orphans(self.workspace, self.config)
        logs = self.workspace.state / "logs" / "checks" / f"{commit[:10]}-{os.urandom(3).hex()}"
        confine = Confiner(self.workspace, self.config, shared_flow=is_shared(pack))
        settings, cache, shown = check_settings(pack), self.workspace.state / "cache", {}
        checkouts = WarmCheckouts(
            self.workspace,
            self.config,
            confine,
            lambda path: self.prepare(path, logs / "setup.log", confine, base),
            lambda path: self.run_setup(path, logs / "setup.log", confine),
            lambda path, of: self.occupying(path, of, logs / "teardown.log", confine),
        )

        def started(command: process.Command, pid: int) -> None:
            launches.append((command.env.get(INSIDE_A_CHECK, ""), command.env[process.MARK]))
            self._record(command, pid)

        def finish(result: Result) -> None:
            if result.log:
                mask_file(Path(result.log))
            table = settings.get(result.name)
            if (kind := table.word("kind", result.name) if table else result.name) not in READS_FILES:
                result = without_submodules(result, list(self._left_out.values()))
                if confine.fence and result.fell_short and not result.holds_secret:
                    marks = [*self._refused_set_ups, *_marks_behind(result, kind, launches[:])]
                    result = refusals.excuse(result, refusals.met_by(self.workspace, marks))
            shown[result.name] = masked(result)
            finished(shown[result.name])

        most = forge_settings(load_user()).max_checks if self.queues else 0
        with self._recording(), queue.Turn(most, self.cancel) as turn:
            results = run_checks(
                names,
                settings,
                commit=commit,
                base=base,
                project_root=self.workspace.root,
                checkout=checkouts.warm,
                cold_checkout=checkouts.cold,
                bare_checkout=self.workspace.worktrees.scratch,
                side_by_side=side_by_side,
                remote=partial(stand_ins, self.config),
                spare_checkouts=checkouts.spare,
                cache=cache,
                shelf=Shelf(cache, checkouts.surroundings, reuse, self.measured),
                logs=logs,
                progress=progress,
                cancel=self.cancel,
                started=started,
                finished=finish,
                halts=lambda result: halts(shown[result.name]),
                confine=self.activating(confine),
                setup=self.config.setup,
                setup_timeout=self.config.setup_timeout,
                brief=brief,
                turn=turn,
            )
        refusals.collect(self.workspace)
        return [shown[result.name] for result in results]


def _marks_behind(result: Result, kind: str, launches: Sequence[tuple[str, str]]) -> list[str]:
    """Of the commands of a run, each with its check's log, the marks of those that a result may rest on.

    Built-in checks share runs of the tests. A plain command that ran answers for itself alone.
    """
    own = [mark for log, mark in launches if result.log and log == Path(result.log).name]
    return own if own and kind not in BUILT_IN else [mark for _, mark in launches]
