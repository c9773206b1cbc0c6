"""Reads where notices go from the `[notify]` table of the user's own config."""

import hashlib
import re
from dataclasses import dataclass, field
from datetime import time

from forge_tui.config.table import Table
from forge_tui.errors import ConfigError, suggest
from forge_tui.notify.notice import NoticeKind
from forge_tui.notify.phone.settings import Phone, load_phone

_SCHEME = re.compile(r"[a-z][a-z0-9]{1,19}://")
# Other services put a token or a topic where the host would be.
_HOST = re.compile(r"(?:json|xml|form|mailto|http)s?://(?:[^/?#]*@)?([\w.-]+)(?::\d+)?(?:[/?]|$)")


@dataclass(frozen=True)
class Destination:
    key: str
    label: str
    url: str = field(default="", repr=False)
    phone: Phone | None = None

    @classmethod
    def of(cls, url: str) -> "Destination":
        digest = hashlib.sha256(url.encode()).hexdigest()
        scheme, host = _SCHEME.match(url), _HOST.match(url)
        return cls(digest, f"{scheme[0] if scheme else ''}{host[1] if host else ''}… ({digest[:6]})", url)


BELL = Destination("bell", "bell")
DESKTOP = Destination("desktop", "desktop")
PHONE_KEY = "phone"


@dataclass(frozen=True)
class Targets:
    urls: tuple[str, ...] = field(default=(), repr=False)
    bell: bool = True
    desktop: bool = False
    events: tuple[NoticeKind, ...] = tuple(NoticeKind)
    daily: time | None = None
    """The local time of the daily summary."""
    phone: Phone | None = None

    @property
    def destinations(self) -> dict[str, Destination]:
        local = [place for place, wanted in ((BELL, self.bell), (DESKTOP, self.desktop)) if wanted]
        phone = [Destination(PHONE_KEY, "phone", phone=self.phone)] if self.phone else []
        return {place.key: place for place in (*local, *phone, *map(Destination.of, self.urls))}


def load_targets(table: Table) -> Targets:
    """Read the `[notify]` table. A URL is checked only when it is used, so a bad one stops nothing else."""
    table.only(("urls", "bell", "desktop", "events", "daily", "phone"))
    try:
        urls = table.words("urls")
    except ConfigError:
        # The usual message repeats the value, which holds secrets here.
        raise table.error(
            "urls", f'"urls"{table.where} must be a list of text, such as ["a", "b"].'
        ) from None
    events = table.words("events", NoticeKind)
    for event in events:
        if event not in tuple(NoticeKind):
            raise table.error(
                "events", f'"{event}" is not an event{table.where}. {suggest(event, NoticeKind)}'
            )
    daily = _time_of_day(table) if "daily" in table else None
    kinds = dict.fromkeys((*map(NoticeKind, events), *([NoticeKind.DAILY] if daily else ())))
    if not isinstance(table.data.get("phone", {}), dict):
        raise table.error("phone", f'"phone"{table.where} must be a table: [notify.phone].')
    phone = load_phone(table.table("phone")) if "phone" in table else None
    return Targets(urls, table.flag("bell", True), table.flag("desktop"), tuple(kinds), daily, phone)


def _time_of_day(table: Table) -> time:
    given = str(table.data["daily"]).strip()
    if found := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(?::[0-5]\d)?", given):
        return time(int(found[1]), int(found[2]))
    raise table.error(
        "daily", f'"daily"{table.where} must be a time from "00:00" to "23:59", such as "08:00".'
    )
