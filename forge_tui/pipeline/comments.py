"""The operator's comments on files and lines: how a role reads them, and where their lines went in rework."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from forge_tui.text import count


@dataclass(frozen=True)
class Comment:
    path: str
    text: str
    first: int = 0
    """It is 0 in a comment on the whole file."""
    last: int = 0
    commit: str = ""
    """The commit in which the lines have these numbers."""
    removed: bool = False
    """The work took these lines out, so `commit` is one from before it."""
    quote: str = ""
    """The lines as they are in `commit`."""

    @property
    def lines(self) -> str:
        return f"{self.first}" if self.first == self.last else f"{self.first}-{self.last}"

    @property
    def place(self) -> str:
        return f"{self.path}:{self.lines}" if self.first else self.path

    def has_place_of(self, other: "Comment") -> bool:
        """Whether both are on the same lines. One that names no commit is on the commit under review."""
        return self.place == other.place and self.commit in ("", other.commit)


def request_for_changes(message: str, comments: Iterable[Comment], commit: str | None = None) -> str:
    """Write what the role reads about `commit`: the message, then each comment under its place and lines."""
    ordered = sorted(comments, key=lambda it: (it.path, it.first, it.last))
    return "\n\n".join(filter(None, (message.strip(), *(_section(it, commit) for it in ordered))))


def _section(comment: Comment, commit: str | None) -> str:
    if not comment.first:
        return f"## {comment.path}\n{comment.text}"
    elsewhere = f"numbered as in commit {comment.commit[:10]}"
    if comment.removed:
        remark = f" (lines that were removed, {elsewhere})"
    else:
        remark = "" if commit in (None, comment.commit) else f" ({elsewhere})"
    quoted = "".join(f"> {line}\n" for line in comment.quote.split("\n"))
    return f"## {comment.place}{remark}\n{quoted}\n{comment.text}"


class Fate(StrEnum):
    """What became of a comment's lines. Whether that answers the comment, only a reader can say."""

    CHANGED = "changed"
    DELETED = "deleted"
    RESTORED = "restored"
    """Lines that had been removed are back."""
    UNCHANGED = "unchanged"
    STILL_REMOVED = "still removed"
    UNKNOWN = "unknown"
    """Git no longer has the commit that the comment was written on."""


@dataclass(frozen=True)
class Followed:
    """A comment, and where its lines are in a later commit."""

    comment: Comment
    fate: Fate
    path: str
    first: int = 0
    """It is 0 for a whole file, or one that is gone. For deleted lines it is the line before them."""
    last: int = 0

    @property
    def changed(self) -> bool:
        return self.fate in (Fate.CHANGED, Fate.DELETED, Fate.RESTORED)

    @property
    def outcome(self) -> str:
        """Says what is known, as a part of a sentence."""
        what, verb = ("the lines", "have") if self.comment.first else ("the file", "has")
        return {
            Fate.CHANGED: f"{what} {verb} changed",
            Fate.DELETED: f"{what} {verb} been deleted",
            Fate.RESTORED: "the removed lines have come back",
            Fate.UNCHANGED: f"{what} {verb} not changed",
            Fate.STILL_REMOVED: "the removed lines have not come back as they were",
            Fate.UNKNOWN: "git has dropped the commit that you commented on",
        }[self.fate]


def tally(followed: Sequence[Followed]) -> str:
    fates = Counter(it.fate for it in followed)
    counts = ", ".join(f"{fates[fate]} {fate}" for fate in Fate if fates[fate])
    return f"The lines of your {count(len(followed), 'comment')}: {counts}"


Edit = tuple[range, range]
"""Lines of the old file, and the lines of the new one that replace them. Either may be empty."""


def follow_lines(first: int, last: int, edits: Sequence[Edit]) -> tuple[Fate, int, int]:
    """Say what the edits did to some lines, and where they are now. An edit beside them changes nothing."""
    start, stop, touched = first, last + 1, False
    for old, new in edits:
        if old.stop <= first:
            start, stop = start + len(new) - len(old), stop + len(new) - len(old)
        elif old.start <= last:
            touched = True
            start = new.start if old.start <= first else start
            stop = new.stop + max(0, last + 1 - old.stop)
    if start == stop:
        return Fate.DELETED, start - 1, start - 1
    return Fate.CHANGED if touched else Fate.UNCHANGED, start, stop - 1
