"""The conditions under which a stage runs: paths touched, lines changed, findings or an earlier output."""

from collections.abc import Mapping
from dataclasses import dataclass

from forge_tui.pipeline import globs
from forge_tui.pipeline.output import Condition
from forge_tui.text import count, one_line

_MOST_PATHS = 5


@dataclass(frozen=True)
class When:
    """A stage's `when`, or forge.toml's `[review]`. Any one condition is enough."""

    paths: tuple[str, ...] = ()
    lines: int | None = None
    """The most lines, added and removed together, that need no look."""
    findings: bool = False
    output: Condition | None = None
    """The only condition that a role may have."""
    always: bool = False
    """Any change at all meets it. Only `[review]` may say so."""

    def reasons(self, changed: Mapping[str, int | None]) -> list[str]:
        """Say which paths and limits a change meets. `changed` has each file's lines, or None if binary."""
        found = ["You approve every task before it lands."] if self.always else []
        if touched := [path for path in changed if globs.matches(path, self.paths)]:
            found.append(f"It touches {_some(touched)}.")
        if self.lines is not None:
            total = sum(lines or 0 for lines in changed.values())
            if total > self.lines:
                found.append(f"It changes {count(total, 'line')}, and you review anything over {self.lines}.")
            elif binary := [path for path, lines in changed.items() if lines is None]:
                found.append(f"It changes binary files, whose lines cannot be counted: {_some(binary)}.")
        return found

    def rules_met(self, changed: Mapping[str, int | None]) -> list[str]:
        """Name the conditions that a change meets, as the config writes them."""
        patterns = [f'"{it}"' for it in self.paths if any(globs.matches(path, [it]) for path in changed)]
        found = ["always = true"] if self.always else []
        found += [f"paths = [{', '.join(patterns)}]"] if patterns else []
        return found + ([f"lines = {self.lines}"] if When(lines=self.lines).reasons(changed) else [])


def _some(paths: list[str]) -> str:
    more = f" and {len(paths) - _MOST_PATHS} more" if paths[_MOST_PATHS:] else ""
    return ", ".join(one_line(path, 200) for path in paths[:_MOST_PATHS]) + more
