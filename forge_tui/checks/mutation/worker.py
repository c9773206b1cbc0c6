"""One checkout in which mutants are judged, one after another."""

import contextlib
import dataclasses
import signal
from collections.abc import Sequence

from forge_tui.checks.context import CannotMeasure, Context, require_ran
from forge_tui.checks.mutation import compiling
from forge_tui.checks.mutation.executor import Suite
from forge_tui.checks.mutation.launch import Run, launch
from forge_tui.checks.mutation.limits import Usage
from forge_tui.checks.mutation.mutant import Mutant, Verdict
from forge_tui.checks.mutation.planting import planted
from forge_tui.checks.mutation.trial import Trial
from forge_tui.text import one_line, tail

_NO_VERDICT = (126, 127, -signal.SIGKILL, 128 + signal.SIGKILL)
"""The command was not found, or something other than us killed it."""


class RedBaseline(CannotMeasure):
    """The suite fails with no mutant in place."""


class Worker(contextlib.ExitStack):
    def __init__(self, context: Context, suite: Suite) -> None:
        super().__init__()
        self._context, self._suite = context, suite
        self._usual = Usage(0, 0, 0)

    def check_out(self) -> None:
        """Take a new checkout, leaving any earlier one."""
        self.close()
        self._root = self.enter_context(self._context.checkout(self._context.commit))
        self._trial = self.enter_context(Trial(self._context, self._root, self._suite))
        self._killers: dict[str, str] = {}
        self._builds: set[tuple[str, ...]] = set()

    def prove_baseline(self) -> Run:
        run = self._trial.baseline()
        if not run.passed or (run.tally and run.tally.nothing_ran):
            self._context.note(tail(run.outcome.output))
            require_ran(run.outcome, self._suite.timeout)
            if run.tally and run.tally.nothing_ran:
                raise CannotMeasure("no tests ran, so no mutant can be judged; correct `run`")
            named = ", ".join(run.tally.failures[:3]) if run.tally else ""
            reason = one_line(named or tail(run.outcome.output, 1), 160) or f"exit {run.outcome.code}"
            raise RedBaseline(f"the tests fail before any mutation ({reason}); make them pass first")
        self._usual = self._usual.widest(run.used)
        return run

    def prove_it_can_fail(self, mutants: Sequence[Mutant]) -> None:
        """For a runner whose output says nothing: a suite that tests these files fails without them."""
        with contextlib.ExitStack() as stack:
            for one in {mutant.file: mutant for mutant in mutants}.values():
                wreck = dataclasses.replace(one, start=0, end=len(one.source), replacement=b")(\n")
                stack.enter_context(planted(self._root, wreck))
            if self._trial.run(self._usual.allowance()).passed:
                raise CannotMeasure(f"`run` passes even with {mutants[0].file} destroyed: no test reads it")

    def still_passes(self) -> bool:
        """Whether the unmutated suite passes now. It is timed anew, as the load may have changed."""
        run = self._trial.run(Usage(self._suite.timeout))
        if run.passed:
            self._usual = self._usual.widest(run.used)
        return run.passed

    def judge(self, mutant: Mutant) -> Verdict:
        if compiling.breaks_python_syntax(mutant):
            return Verdict.COMPILE_ERROR
        run = self._try(mutant)
        if run.outcome.timed_out and self.still_passes():
            run = self._try(mutant)  # A busy machine looks like a deadlock, but seldom twice.
        elif run.exhausted and (build := compiling.full_build(mutant.file)):
            # The baseline may have come from the build cache, and compiling is not the mutant's fault.
            with planted(self._root, mutant):
                self._build(build)
            run = self._try(mutant)
        if not self._compiled(mutant, run):
            return Verdict.COMPILE_ERROR
        if run.passed:
            return Verdict.SURVIVED
        if run.exhausted or run.outcome.timed_out:
            return Verdict.TIMEOUT
        if run.outcome.code in _NO_VERDICT:
            return Verdict.RUNTIME_ERROR
        if killer := self._trial.killer(self._usual.allowance()):
            self._killers[mutant.file] = killer
        return Verdict.KILLED

    def _try(self, mutant: Mutant) -> Run:
        with planted(self._root, mutant):
            return self._trial.run(self._usual.allowance(), self._killers.get(mutant.file))

    def _compiled(self, mutant: Mutant, run: Run) -> bool:
        if not run.passed and compiling.shows_compile_error(mutant.file, run.outcome.output):
            return False
        if self._suite.build:
            argv: tuple[str, ...] | None = ("sh", "-c", self._suite.build)
        elif compiling.proves_it_compiled(mutant.file, run.passed, run.outcome.output):
            return True
        else:
            argv = compiling.compiler(mutant.file, self._root, self._context.project_root)
        if argv is None:
            return True
        if argv not in self._builds:
            self._require_build(argv, mutant.file)
        with planted(self._root, mutant):
            return self._build(argv).outcome.code == 0

    def _require_build(self, argv: tuple[str, ...], file: str) -> None:
        outcome = self._build(argv).outcome
        if outcome.code:
            self._context.note(tail(outcome.output))
            raise CannotMeasure(
                f"{file} does not compile before any mutation ({one_line(tail(outcome.output, 1), 160)}); "
                "fix that, or set `build` to the command that compiles it"
            )
        self._builds.add(argv)

    def _build(self, argv: tuple[str, ...]) -> Run:
        # Paths come from the repository, so they travel as variables and never as shell words.
        words = {f"FORGE_WORD_{number}": word for number, word in enumerate(argv)}
        line = " ".join(f'"${name}"' for name in words)
        run = launch(self._context, self._root, line, Usage(self._suite.timeout), words)
        require_ran(run.outcome, self._suite.timeout)
        return run
