from datetime import datetime

import pytest

from forge_tui.agents.reset_time import reset_time


def at(text):
    return datetime.fromisoformat(f"{text}Z").timestamp()


FRIDAY_NOON = at("2026-12-25T12:00")


@pytest.mark.parametrize(
    ("notice", "moment"),
    [
        ("resets 3pm", "2026-12-25T15:00"),
        ("resets 12am", "2026-12-26T00:00"),
        ("resets 11:58am", "2026-12-25T11:58"),
        ("resets 1:30am (Asia/Dhaka)", "2026-12-25T19:30"),
        ("resets 10pm (America/New_York)", "2026-12-26T03:00"),
        ("Access resets at 9:05 AM PST.", "2026-12-25T17:05"),
        ("resets at 18:00 GMT+5:30", "2026-12-25T12:30"),
        ("resets at 12:00:07", "2026-12-25T12:00:07"),
        ("5-hour limit reached, resets in 2h 5m", "2026-12-25T14:05"),
        ("Your quota will reset after 1h2m3s.", "2026-12-25T13:02:03"),
        ("try again in 4 days, 3 hours and 1 minute.", "2026-12-29T15:01"),
        ("try again in an hour", "2026-12-25T13:00"),
        ("try again at Dec 28th, 2026 3:45 PM.", "2026-12-28T15:45"),
        ("resets Jan 2 at 9am (Europe/Berlin)", "2027-01-02T08:00"),
        ("resets on 3 January", "2027-01-03T00:00"),
        ("resets Mon 9am", "2026-12-28T09:00"),
        ("resets tomorrow at 3pm", "2026-12-26T15:00"),
        ("resets at 2026-12-26T01:00:00+01:00", "2026-12-26T00:00"),
        (f"usage limit reached|{FRIDAY_NOON + 60:.0f}", "2026-12-25T12:01"),
    ],
)
def test_a_reset_time_is_read_from_the_notice(notice, moment):
    assert reset_time(notice, FRIDAY_NOON, "UTC") == at(moment)


def test_a_time_without_a_zone_is_in_the_roles_zone():
    assert reset_time("resets 3pm", FRIDAY_NOON, "Europe/Berlin") == at("2026-12-25T14:00")


@pytest.mark.parametrize(
    "notice", ["5-hour limit reached", "try again later", "resets 27:90", "resets Feb 30"]
)
def test_a_missing_or_impossible_time_is_unknown(notice):
    assert reset_time(notice, FRIDAY_NOON, "UTC") is None
