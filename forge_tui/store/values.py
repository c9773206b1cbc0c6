"""The small values that the store keeps by name, each with its type.

They are text in the `meta` table. Their keys and spellings are stored format, so none may change.
"""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum
from functools import partial
from typing import Generic, Protocol, TypeVar

from forge_tui.pipeline.comments import Comment
from forge_tui.pipeline.foresight import Foresight
from forge_tui.pipeline.landing_queue import LandingQueue
from forge_tui.pipeline.phone import Grants, Inbox
from forge_tui.pipeline.seat import Scale
from forge_tui.pipeline.task import Override
from forge_tui.store import codec

T = TypeVar("T")

_DRAFT_FORMAT = 1


class Texts(Protocol):
    def recall(self, key: str) -> str | None: ...

    def remember(self, key: str, value: str | None) -> None: ...


@dataclass(frozen=True)
class Value(Generic[T]):
    """One stored value. None means that it is not set."""

    texts: Texts
    key: str
    parse: Callable[[str], T | None]
    spell: Callable[[T], str] = str

    def get(self) -> T | None:
        text = self.texts.recall(self.key)
        return None if text is None else self.parse(text)

    def set(self, value: T | None) -> None:
        """Store the value. One that is unchanged does not wait for the write lock."""
        text = None if value is None else self.spell(value)
        if text != self.texts.recall(self.key):
            self.texts.remember(self.key, text)


class Flag:
    """One stored yes or no."""

    def __init__(self, texts: Texts, key: str) -> None:
        self._value = Value(texts, key, str)

    def get(self) -> bool:
        return bool(self._value.get())

    def set(self, on: bool) -> None:
        self._value.set("yes" if on else None)


class ChatStatus(StrEnum):
    PENDING = "pending"
    DONE = "done"


class PickUp(StrEnum):
    """How far the work that SwarmForge left behind has been taken over."""

    STORED = "stored"
    FILED = "filed"


@dataclass(frozen=True)
class SavedDraft:
    """What the operator has typed at a gate and not sent."""

    gate: int
    comments: Mapping[str, str]
    answers: Mapping[str, str]
    rejection: str
    lines: tuple[Comment, ...] = ()


class Values:
    """Every named value: `store.values.paused.get()`, `store.values.progress(task.id).set("tests")`."""

    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self.paused = Flag(texts, "paused")
        """Whether the whole swarm is paused."""
        self.stopped = Flag(texts, "stopped")
        """Set from `stop` until the operator starts the swarm again."""
        self.evicted = Value(texts, "evict", str)
        """The token of a daemon that is asked to end."""
        self.announced = Value(texts, "announced", int)
        """The last audit event that was turned into notices and logbook entries."""
        self.cockpit_seen = Value[int](texts, "cockpit_seen", lambda it: int(it) if it.isdecimal() else None)
        """The last audit event that a cockpit showed."""
        self.summed_up = Value(texts, "summed_up", float)
        """The time up to which the daily notices have reported."""
        self.priced_with = Value(texts, "priced_with", str)
        """A digest of the prices from which the stored dollars were worked out."""
        self.swarmforge_pick_up = Value(texts, "swarmforge_picked_up", PickUp)
        self.slots = Value[dict[str, str]](texts, "slots", json.loads, partial(json.dumps, sort_keys=True))
        """Set while agents are capped: each queued role with why it waits, or "" if it has a slot."""
        self.phone_tag = Value(texts, "phone-tag:1", str)
        """What this project's codes start with, which tells them from another project's."""
        self.phone_inbox = Value(texts, "phone-inbox:1", partial(codec.load, Inbox), codec.dump)

    def phone_grants(self, gate: int) -> Value[Grants]:
        """The hashes of the codes with which a phone may answer this gate."""
        return Value(self._texts, f"phone-grants:1:{gate}", partial(codec.load, Grants), codec.dump)

    def progress(self, task: int) -> Value[str]:
        """What the task's running check last reported."""
        return Value(self._texts, f"progress:{task}", str)

    def budget_warned(self, subject: str) -> Flag:
        return Flag(self._texts, f"warned:{subject}")

    def trusted(self, command: str) -> Flag:
        """Whether the operator has allowed this command of the project's config to run."""
        return Flag(self._texts, f"trusted:{hashlib.sha256(command.encode()).hexdigest()}")

    def folder_trust_asked(self, cli: str) -> Value[str]:
        """The mark of the launch in which this agent CLI asks whether the repository is trusted."""
        return Value(self._texts, f"folder-trust-asked:{cli}", str)

    def folder_trust_given(self, cli: str) -> Value[float]:
        """When the operator told this agent CLI that the repository is trusted."""
        return Value(self._texts, f"folder-trust-given:{cli}", float)

    def accepted_failure(self, check: str) -> Value[Override]:
        """The failure of this check on the base that the operator lets through for every task."""
        return Value(self._texts, f"accepted-failure:1:{check}", partial(codec.load, Override), codec.dump)

    def landing_queue(self, target: str) -> Value[LandingQueue]:
        """The places that conflicting tasks keep on this branch, and the files that they conflicted in."""
        return Value(self._texts, f"landing-queue:1:{target}", partial(codec.load, LandingQueue), codec.dump)

    def scale(self, role: str) -> Value[Scale]:
        """What `role scale` last asked for."""
        return Value(self._texts, f"scale:1:{role}", partial(codec.load, Scale), codec.dump)

    def foresight(self, task: int) -> Value[Foresight]:
        """The check of a task that waits to land, on the commit that is expected before it."""
        return Value(self._texts, f"foresight:1:{task}", partial(codec.load, Foresight), codec.dump)

    def limited_until(self, account: str) -> Value[float]:
        """When the last usage limit that was seen on this account ends."""
        return Value(self._texts, f"limited-until:{account}", float)

    def refiled_down_to(self, seat: str) -> Value[int]:
        """While the seat's mailbox is rebuilt, the id of the oldest mail that is back in it."""
        return Value(self._texts, f"refiling:{seat}", int)

    def chat_status(self, mail: int) -> Value[ChatStatus]:
        """Whether a request on SwarmForge's board has been answered."""
        return Value(self._texts, f"chat:{mail}", ChatStatus)

    def receipt(self, token: str) -> Value[str]:
        """The reply to a request from another machine that was carried out, should it come again."""
        return Value(self._texts, f"receipt:1:{token}", str)

    def answer_draft(self, gate: int) -> Value[SavedDraft]:
        """The draft for a question, which belongs to that one gate."""
        return Value(self._texts, f"draft:{gate}", _parse_draft, _spell_draft)

    def review_draft(self, task: int | None, kind: str) -> Value[SavedDraft]:
        """The draft for a task's gates of one kind, so that it passes from a voided gate to the next."""
        return Value(self._texts, f"draft:{task}:{kind}", _parse_draft, _spell_draft)


def _parse_draft(text: str) -> SavedDraft | None:
    return codec.load(SavedDraft, text) if json.loads(text).get("format") == _DRAFT_FORMAT else None


def _spell_draft(draft: SavedDraft) -> str:
    fields = {name: value for name, value in asdict(draft).items() if name != "lines" or value}
    return json.dumps({"format": _DRAFT_FORMAT, **fields})
