"""Works out when a cron expression fires in a time zone."""

import re
from dataclasses import dataclass
from datetime import datetime, tzinfo

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_FIELDS = "minute, hour, day of the month, month and day of the week"
_LONGEST = 1000
_SOME_TIME = 1_700_000_000


@dataclass(frozen=True)
class Schedule:
    """A time that daylight saving skips fires when the gap ends, and one that it repeats fires once.

    A schedule for every hour follows the time that really passes.
    """

    expression: str
    zone: tzinfo

    @classmethod
    def parse(cls, text: str, zone: tzinfo) -> "Schedule":
        """Read an expression. Raises ValueError with what is wrong with it."""
        from cronsim import CronSimError

        fields = _SHORTHANDS.get(text.lower(), text).split()
        if len(fields) != 5 or len(text) > _LONGEST:
            raise ValueError(f"it needs five fields: {_FIELDS}")
        minute, hour, *days = fields
        if hour != "*":
            # cronsim guards against daylight saving only where neither field begins with a star.
            minute, hour = re.sub(r"^\*(?!\d)", "0-59", minute), re.sub(r"^\*(?!\d)", "0-23", hour)
        schedule = cls(" ".join((minute, hour, *days)), zone)
        try:
            first = schedule.next_after(_SOME_TIME)
        except CronSimError as error:
            field = str(error).removeprefix("Bad ").replace("-", " ")
            raise ValueError(f"its {field} is mistyped or never comes") from None
        if first is None:
            raise ValueError("no date matches it, so it would never fire")
        return schedule

    def next_after(self, moment: float) -> float | None:
        from cronsim import CronSim

        times = (it.timestamp() for it in CronSim(self.expression, datetime.fromtimestamp(moment, self.zone)))
        # Within a repeated hour, cronsim offers the first occurrence of a time, which has passed.
        return next((time for time in times if time > moment), None)
