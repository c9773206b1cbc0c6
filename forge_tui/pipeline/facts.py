"""Every fact that a task keeps between its moves, with its type and the text that it is stored as.

Read one with `facts.PUSHED.of(task)`, and write it with `with_facts(task, facts.PUSHED.entry(commit))`.
A gate carries facts too, which its approval adds to the task's. Keys and spellings never change,
because tasks in flight hold them.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from forge_tui.pipeline.gate import NO, YES
from forge_tui.pipeline.task import Task

T = TypeVar("T")


@dataclass(frozen=True)
class Fact(Generic[T]):
    """One key of `Task.facts`, and how its value is read from text and written as text."""

    key: str
    default: T
    parse: Callable[[str], T]
    spell: Callable[[T], str] = str

    def of(self, task: Task) -> T:
        return self.read(task.facts)

    def read(self, stored: Mapping[str, str]) -> T:
        return self.parse(stored[self.key]) if self.key in stored else self.default

    def entry(self, value: T) -> dict[str, str]:
        """The key with this value, as they are stored. Join several with `|`."""
        return {self.key: self.spell(value)}


class Pair(NamedTuple):
    """A task's commit, and the tip of the target that it was tried against."""

    tip: str
    commit: str


class TrialMerge(NamedTuple):
    """The commit to land that was made of a target's tip and a task's commit."""

    tip: str
    commit: str
    merged: str


class Change(NamedTuple):
    """Two commits, whose difference is a task's work."""

    before: str
    after: str


class Revert(NamedTuple):
    """The id of the task to take back, and the commit that does just that to its parent."""

    task: str
    commit: str


class ListedBranch(NamedTuple):
    """A branch that the `cleanup` gate offered to delete. A local one has no remote."""

    name: str
    short_tip: str
    remote: str = ""


def _text(key: str) -> Fact[str]:
    return Fact(key, "", str)


def _text_or_none(key: str) -> Fact[str | None]:
    return Fact(key, None, str)


def _counter(key: str) -> Fact[int]:
    return Fact(key, 0, int)


def _number_or_none(key: str) -> Fact[int | None]:
    return Fact(key, None, int)


def _flag(key: str) -> Fact[bool]:
    return Fact(key, False, lambda text: text == YES, lambda value: YES if value else NO)


def _lines(key: str) -> Fact[tuple[str, ...]]:
    return Fact(key, (), lambda text: tuple(text.splitlines()), "\n".join)


def _words(key: str, record: Callable[..., T]) -> Fact[T | None]:
    return Fact(key, None, lambda text: record(*text.split()), lambda it: " ".join(it))  # type: ignore[arg-type]


# Any task.
NOTE = _text("note")  # What the operator wrote at gates, kept for the next role.
OUTCOME = _text("outcome")  # How the task will be said to have ended.
FAILING_STAGE = _number_or_none("failing_stage")  # Whose checks `Task.failures` counts.
TRIAL_MERGE = _words("merged", TrialMerge)
FILES_ALLOWED = _counter("size.allowed")  # The size at which the operator let it through.
RETRIES = _counter("retries")  # How often in a row its action has failed on the turn below.
RETRIES_TURN = _number_or_none("retries.turn")

# Landing.
TARGET_TIPS = _lines("target.tips")  # Commits in its history that came from the target.
TRIAL_RECIPE = _text("merged.recipe")  # A digest of the settings and texts that shaped TRIAL_MERGE.
CONTESTED = _flag("contested")  # It changes a file over which tasks have lately conflicted.
BEHIND = _flag("behind")  # It waits to land after a task that resolves a conflict.
UNRESOLVED = _counter("conflict.unresolved")  # How often in a row a role handed its conflict back.
LANDED = _words("landed", Change)  # What it put on the target. The tasks of a batch may share one.
REVERTS = _words("reverts", Revert)
REVERTED_BY = _number_or_none("reverted_by")  # The last task that was added to take it back.

# A candidate of a race.
RACE_NAME = _text("race.name")  # Its own name is this, a slash and its entry.
PICKED = _flag("race.picked")

# Where it came from.
ISSUE_NUMBER = _number_or_none("issue.number")
ISSUE_TITLE = _text("issue.title")
PULL_HEAD = _text("pull.head")  # The commit under review, when the task reviews a pull request.
GOAL_PACK = _text_or_none("goal.pack")  # The pack for a goal's tasks, if not the project's.

# Any form, which is a gate that the daemon prepares.
FORM_TURN = _number_or_none("form.turn")  # The one turn on which its answers may be carried out.
FORM_PROBLEM = _text("form.problem")  # Why its last answer failed.

# The `branch` gate: its answers, then those that last worked, which are its defaults when it opens again.
BRANCH_NAME = _text("branch.name")
BRANCH_BASE = _text("branch.base")
BRANCH_ALLOW_PROTECTED = _flag("branch.allow_protected")
CHOSEN_NAME = _text("chosen.name")
CHOSEN_BASE = _text("chosen.base")
EXISTING_BRANCH = _text("branch.existing")  # The chosen name, if that branch was the operator's already.

# The `pr` gate: its answers, then what it showed. It also stores `pr.name`, `pr.allow_protected` and
# `pr.allow_secrets`, which are judged when they are given and not read again.
PR_REMOTE = _text("pr.remote")
PR_TARGET = _text("pr.target")
PR_TITLE = _text("pr.title")
PR_BODY = _text_or_none("pr.body")
PR_DRAFT = _flag("pr.draft")
PR_REVIEWERS = _text("pr.reviewers")
PR_COMMIT = _text_or_none("pr.commit")
PR_LEAKS = _lines("pr.leaks")  # The secret scan's findings. An override covers these and no others.
PR_RENAME = _flag("pr.rename")  # The branch's name has failed, so the gate asks for another.

# Publishing, and waiting for the host.
PUSHED = _text_or_none("pushed")
PUBLISHED = _text_or_none("published")  # The last commit whose push and pull request were both done.
PULL_NUMBER = _number_or_none("pull.number")
PULL_URL = _text_or_none("pull.url")
PULL_WARNINGS = _text("pull.warnings")
HOST_FAILURES = _counter("host.failures")  # In a row. The back-off grows with them.
FEEDBACK_DELIVERED = _lines("feedback.delivered")  # The comments that a role has been given, by version.
FEEDBACK_ROUNDS = _counter("feedback.rounds")
BOT_ROUNDS = _counter("feedback.bot_rounds")  # Rounds that only bots caused. They are not in the count above.
MERGES_CLEANLY = _words("drift.clean", Pair)
CONFLICT_TIP = _text_or_none("conflict.tip")  # The last tip whose conflict a role was asked to resolve.
NOT_A_BASE = _text_or_none("not_a_base")  # A merged tip that holds the task's own commits.

# The `post` gate: its answer, and the commit that the review was written at.
POST_TEXT = _text("post.text")
POST_COMMIT = _text_or_none("post.commit")
POST_VERDICT = _text("post.verdict")
POST_FORK = _text_or_none("post.fork")  # Where the reviewed pull request leaves its target.

# The `cleanup` gate: its answers, and what it offered to delete.
DELETE_REMOTE = _flag("cleanup.delete_remote")
DELETE_LOCAL = _flag("cleanup.delete_local")
CLEANUP_LISTED = Fact[tuple[ListedBranch, ...]](
    "cleanup.listed",
    (),
    lambda text: tuple(ListedBranch(*line.split(" ", 2)) for line in text.splitlines()),
    lambda branches: "\n".join(" ".join(branch) for branch in branches),
)
_FIRST_PREVIEW = _lines("cleanup.preview")
_FIRST_PREVIEW_LINE = re.compile(r"(?:the local branch (\S+)|(\S+) on (.+)), at (\w+)")


def listed_for_cleanup(task: Task) -> tuple[ListedBranch, ...]:
    """The branches that the approved `cleanup` gate listed, also if the first release opened that gate."""
    lines = filter(None, map(_FIRST_PREVIEW_LINE.fullmatch, _FIRST_PREVIEW.of(task)))
    older = tuple(ListedBranch(line[1] or line[2], line[4], line[3] or "") for line in lines)
    return CLEANUP_LISTED.of(task) if CLEANUP_LISTED.key in task.facts else older


def stale_up_to(check: str) -> Fact[int]:
    """The id of the newest measurement that no longer counts for this check."""
    return _counter(f"stale.{check}")


def of_answers(gate: str, answers: Mapping[str, str]) -> dict[str, str]:
    """A gate's answers as facts. Each is stored under GATE.FIELD, such as `pr.title`."""
    return {f"{gate}.{field}": answer for field, answer in answers.items()}
