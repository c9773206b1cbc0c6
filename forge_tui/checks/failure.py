"""How a command failed, and whether the base fails in the same way."""

import hashlib
import json
import re
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

from forge_tui.checks.context import Context
from forge_tui.checks.tally import read_tally
from forge_tui.errors import ForgeError
from forge_tui.files import write_atomically
from forge_tui.process import Outcome
from forge_tui.text import clean

_FORMAT = 1
_ABSENT = re.compile(
    r"no such file|can't open|cannot open|not found|could not find|cannot find|no module named"
    r"|no rule to make target|missing script",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Failure:
    code: int
    tests: dict[str, int]
    """The tests that failed, by name."""
    failed: int
    lines: dict[str, int]
    """Digests of the output's lines, less what differs between any two runs."""

    @classmethod
    def of(cls, outcome: Outcome, root: Path) -> "Failure | None":
        """None when the command passed, or never got as far as a verdict."""
        text = clean(outcome.output)
        for folder in (root.resolve(), root):
            text = text.replace(str(folder), ".")
        tally = read_tally(text)
        could_not_run = tally.nothing_ran if tally else _ABSENT.search(text)
        if outcome.code in (0, 126, 127) or outcome.timed_out or could_not_run:
            return None
        if tally and tally.failures:
            return cls(outcome.code, dict(Counter(tally.failures)), tally.failed, {})
        steady = (" ".join(re.sub(r"0x[0-9a-f]+|[\d.]*\d", "", line).split()) for line in text.split("\n"))
        return cls(outcome.code, {}, tally.failed if tally else 0, dict(Counter(map(_digest, steady))))

    def adds_nothing_to(self, base: "Failure") -> bool:
        if self.failed > base.failed:
            return False
        if self.tests:
            return Counter(self.tests) <= Counter(base.tests)
        return self.code == base.code and Counter(self.lines) <= Counter(base.lines)


def base_failure(context: Context, line: str, timeout: float) -> Failure | None:
    """How the base fails under this command, if it does."""
    if context.base is None:
        return None
    saved = context.cache / "base" / f"{context.base}-{_digest(line)}.json"
    try:
        stored = json.loads(saved.read_bytes())
        if stored["format"] == _FORMAT:
            return None if stored["failure"] is None else Failure(**stored["failure"])
    except (OSError, ValueError, LookupError, TypeError):
        pass  # A cache that cannot be read is measured again.
    context.progress("trying the base")
    try:
        with context.checkout(context.base) as root:
            # Unlogged, so that the log's tail, which the role reads, is about its own commit.
            outcome = context.shell(line, timeout, cwd=root, logged=False)
            failure = Failure.of(outcome, root)
    except ForgeError as error:
        context.note(f"The base could not be tried: {error}")
        return None
    if failure or outcome.code == 0:
        write_atomically(saved, json.dumps({"format": _FORMAT, "failure": failure and asdict(failure)}))
    return failure


def only_old_tests_fail(context: Context, outcome: Outcome, line: str, timeout: float) -> bool:
    failure = Failure.of(outcome, context.root)
    if failure is None or not failure.tests:
        return False
    base = base_failure(context, line, timeout)
    return base is not None and failure.adds_nothing_to(base)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
