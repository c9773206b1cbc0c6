"""Times are seconds since the epoch inside, and ISO 8601 in UTC outside."""

from datetime import UTC, datetime


def iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def span(seconds: float) -> str:
    """A length of time in its largest unit: 5s, 3m, 2h or 4d."""
    for size, unit in ((86400, "d"), (3600, "h"), (60, "m")):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(0, int(seconds))}s"


def back_off(attempts: int, first: float, most: float) -> float:
    """Seconds to wait after this many failed attempts."""
    return min(most, first * 2.0 ** min(max(attempts - 1, 0), 30))
