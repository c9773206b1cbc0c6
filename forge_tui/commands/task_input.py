"""Validates what the operator gives for a task: its name, text, criteria, priority, pack and target."""

from collections.abc import Mapping, Sequence

from forge_tui.errors import ConfigError
from forge_tui.pipeline.brief import LONGEST_CRITERION, MOST_CRITERIA, Criterion
from forge_tui.pipeline.facts import PULL_HEAD
from forge_tui.pipeline.pack import Pack
from forge_tui.text import clean, one_line

LONGEST_TEXT, LONGEST_NAME = 1_000_000, 1_000


def fitted(pack: Pack, facts: Mapping[str, str], criteria: Sequence[Criterion]) -> Pack:
    """Return the pack as a task with these facts and criteria needs it, or refuse it."""
    if pack.reviews and not PULL_HEAD.read(facts):
        raise ConfigError(f"The pack {pack.name} reviews a pull request. Give its number with --pull N.")
    if PULL_HEAD.read(facts) and not pack.reviews:
        raise ConfigError(f'The pack {pack.name} has no gate "post", so it cannot review. Use review-pr.')
    return verifying_criteria(pack) if criteria else pack


def valid_text(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise ConfigError(
            f"The task's text has {len(text):,} characters, and the limit is {LONGEST_TEXT:,}. "
            "Commit long material as a file, and name that file in the text."
        )
    return clean(text).strip()


def valid_name(name: str) -> str:
    if len(name) > LONGEST_NAME:
        raise ConfigError(f"A task's name has at most {LONGEST_NAME:,} characters. Put the rest in its text.")
    name = clean(name).strip()
    if not name or len(name.splitlines()) > 1:
        raise ConfigError("A task's name is one line of text, and cannot be empty.")
    return name


def valid_criteria(texts: Sequence[str]) -> tuple[Criterion, ...]:
    if len(texts) > MOST_CRITERIA:
        raise ConfigError(f"A task has at most {MOST_CRITERIA} criteria, not {len(texts)}. Split it.")
    lines = list(map(one_line, texts))
    for number, line in enumerate(lines, 1):
        if not 0 < len(line) <= LONGEST_CRITERION:
            raise ConfigError(
                f"Criterion {number} has {len(line)} characters. Say what a test should show, "
                f"in 1 to {LONGEST_CRITERION}."
            )
    return tuple(map(Criterion, dict.fromkeys(lines)))


def verifying_criteria(pack: Pack) -> Pack:
    """Returns the pack with `integrity` on the finished work, because that check verifies criteria."""
    if all(stage.read_only for stage in pack.stages if stage.is_role):
        raise ConfigError(
            f"No role of {pack.name} writes code, so it takes no criteria. Put them in the text."
        )
    if any(map(pack.is_integrity, pack.checks_from(pack.last_change))):
        return pack
    return pack.with_integrity(pack.last_change)


def valid_priority(priority: int) -> int:
    if not 0 <= priority <= 99:
        raise ConfigError(f"Priority {priority} is out of range. Use 0 (first) to 99.")
    return priority
