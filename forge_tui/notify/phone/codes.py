"""Makes the one-time codes that answer a gate, and finds what a code grants. Only hashes are stored.

A code reads `PROJECT-GATE-SECRET`. The first part lets projects share a topic.
"""

import hashlib
import hmac
import json
import re
import secrets
from dataclasses import dataclass, field, replace

from forge_tui.masking import MASK
from forge_tui.pipeline.gate import Gate
from forge_tui.pipeline.phone import Choice, Grant, Grants
from forge_tui.store.store import Store

_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"
"""Without those that look alike, since a code may be typed."""
_TAG_LENGTH, _TYPED_LENGTH, _BUTTON_LENGTH = 4, 13, 26
_MOST_GRANTS = 120
_CODE = re.compile(rf"\b([a-z0-9]{{{_TAG_LENGTH}}})-([0-9]{{1,12}})-[a-z0-9]{{8,40}}\b", re.ASCII | re.I)


@dataclass(frozen=True)
class Reply:
    """A message that starts with a code."""

    project: str
    gate: int
    digest: str
    text: str = field(repr=False)


def issue(store: Store, gate: Gate, expires: float) -> dict[Choice, str]:
    """Make a fresh code for each choice. Earlier ones stay good, since their notice may have arrived."""
    with store.transaction():
        tag = store.values.phone_tag.get() or _random(_TAG_LENGTH)
        store.values.phone_tag.set(tag)
        codes = {
            choice: f"{tag}-{gate.id}-{_random(_TYPED_LENGTH if choice is Choice.TEXT else _BUTTON_LENGTH)}"
            for choice in Choice
        }
        fresh = (Grant(_hash(code), choice, shown(gate), expires) for choice, code in codes.items())
        store.values.phone_grants(gate.id).set(Grants((*grants(store, gate.id), *fresh)[-_MOST_GRANTS:]))
    return codes


def shown(gate: Gate) -> str:
    """A hash of what a notice asks. A goal's plan can be edited while its gate stays open."""
    return _hash(json.dumps([gate.kind, gate.commit, gate.text, [it.default for it in gate.fields]]))


def parse(message: str) -> Reply | None:
    found = _CODE.match(message := message.strip())
    if not found:
        return None
    # The text goes to a role, so a further code that was pasted into it must not.
    text = _CODE.sub(MASK, message[found.end() :].removeprefix(":").strip())
    return Reply(found[1].lower(), int(found[2]), _hash(found[0].lower()), text)


def grants(store: Store, gate: int) -> tuple[Grant, ...]:
    return (store.values.phone_grants(gate).get() or Grants()).each


def grant_for(store: Store, reply: Reply) -> Grant | None:
    return next(
        (it for it in grants(store, reply.gate) if hmac.compare_digest(it.digest, reply.digest)), None
    )


def use_up(store: Store, reply: Reply, by: str = "") -> None:
    with store.transaction():
        each = (
            replace(it, used=True, used_by=by) if it.digest == reply.digest else it
            for it in grants(store, reply.gate)
        )
        store.values.phone_grants(reply.gate).set(Grants(tuple(each)))


def _random(length: int) -> str:
    return "".join(secrets.choice(_LETTERS) for _ in range(length))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
