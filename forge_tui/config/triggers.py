"""Reads the `[[triggers]]` tables of forge.toml."""

import re
from dataclasses import dataclass, field
from datetime import datetime, tzinfo

from forge_tui.config.schedule import Schedule
from forge_tui.config.table import Table
from forge_tui.text import clean, one_line

_KEYS = ("name", "cron", "label", "allow", "text", "pack", "target", "daily_cap", "timezone")
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,29}")
_LOGIN = re.compile(r"[\w][\w.-]*(?:\[bot\])?", re.ASCII)
_DAILY_CAP = 5


@dataclass(frozen=True)
class Trigger:
    """Has either a `schedule`, or a `label` and the logins in `allow`."""

    name: str
    zone: tzinfo
    table: Table = field(repr=False)
    schedule: Schedule | None = None
    label: str = ""
    allow: frozenset[str] = frozenset()
    text: str = ""
    pack: str = ""
    target: str = ""
    daily_cap: int = _DAILY_CAP

    def allows(self, login: str) -> bool:
        return login.lower() in self.allow

    def day_of(self, moment: float) -> str:
        return datetime.fromtimestamp(moment, self.zone).date().isoformat()


def read_triggers(config: Table) -> tuple[Trigger, ...]:
    found: list[Trigger] = []
    for table in config.rows("triggers"):
        trigger = _trigger(table)
        for other in found:
            if other.name.lower() == trigger.name.lower():
                raise table.error("name", f'two triggers are named "{trigger.name}". Rename one.')
            if trigger.label and other.label.lower() == trigger.label.lower():
                raise table.error("label", f'the trigger "{other.name}" has this label too. Choose another.')
        found.append(trigger)
    return tuple(found)


def _trigger(table: Table) -> Trigger:
    table.only(_KEYS)
    table.require("name")
    name, zone = table.word("name"), _zone(table)
    if not _NAME.fullmatch(name):
        raise table.error("name", 'a trigger\'s name is 1 to 30 letters, digits or "-", such as "nightly".')
    if ("cron" in table) == ("label" in table):
        raise table.error(None, f'the trigger "{name}" needs either "cron" or "label". Give one of them.')
    timed = "cron" in table
    return Trigger(
        name=name,
        zone=zone,
        table=table,
        schedule=_schedule(table, zone) if timed else None,
        label="" if timed else _label(table),
        allow=frozenset() if timed else _allow(table),
        text=clean(table.text("text")).strip(),
        pack=table.word("pack"),
        target=table.word("target"),
        daily_cap=table.integer("daily_cap", _DAILY_CAP, least=1, most=1440),
    )


def _zone(table: Table) -> tzinfo:
    from zoneinfo import ZoneInfo

    from tzlocal import get_localzone

    name = table.word("timezone")
    try:
        return ZoneInfo(name) if name else get_localzone()
    except (LookupError, ValueError, OSError):
        which = f'the time zone "{one_line(name, 80)}"' if name else "this machine's time zone"
        advice = f'Set "timezone"{table.where} to a name such as "Europe/Paris" or "UTC".'
        raise table.error("timezone", f"{which} is not known. {advice}") from None


def _schedule(table: Table, zone: tzinfo) -> Schedule:
    if "allow" in table:
        raise table.error("allow", '"allow" is for a trigger with a "label". Remove it.')
    if not table.word("text"):
        raise table.error("text", 'a trigger with "cron" needs "text". Say there what is to be done.')
    text = table.word("cron")
    try:
        return Schedule.parse(text, zone)
    except ValueError as error:
        example = 'For 03:30 on weekdays, write "30 3 * * 1-5".'
        raise table.error("cron", f'cron = "{one_line(text, 80)}" will not do: {error}. {example}') from None


def _label(table: Table) -> str:
    label = table.word("label")
    if not label or "," in label or not label.isprintable():
        raise table.error("label", f'"label"{table.where} must be the name of one label, with no comma.')
    return label


def _allow(table: Table) -> frozenset[str]:
    logins = [login.removeprefix("@") for login in table.words("allow")]
    if not logins:
        advice = "List the logins of those who may write and label such issues."
        raise table.error("allow", f'a trigger with a "label" needs "allow", which cannot be empty. {advice}')
    for login in logins:
        if not _LOGIN.fullmatch(login):
            problem = f'"{one_line(login, 80)}" in "allow" is not a login.'
            raise table.error("allow", f"{problem} List each person; teams and patterns are not supported.")
    return frozenset(map(str.lower, logins))
