from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from forge_tui.config.project import parse_config
from forge_tui.config.schedule import Schedule
from forge_tui.config.table import Table
from forge_tui.engine.settings import settings_of
from forge_tui.errors import ConfigError

TIMED = '[[triggers]]\nname = "nightly"\ntext = "Tidy."\n'
LABELLED = '[[triggers]]\nname = "fix"\nlabel = "forge"\n'
DAILY, ALLOWED = TIMED + 'cron = "@daily"\n', LABELLED + 'allow = ["operator"]\n'


def load(text, root):
    return settings_of(parse_config(Table.parse(text, "forge.toml"), root)).config.triggers


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (TIMED + 'cron = "61 * * * *"', ":4: .* its minute is mistyped"),
        (TIMED + 'cron = "*5 3 * * *"', "its minute is mistyped"),
        (TIMED + 'cron = "* * * *"', "five fields"),
        (TIMED + 'cron = "* * * * * *"', "five fields"),
        (TIMED + 'cron = "@reboot"', "five fields"),
        (TIMED + 'cron = "0 0 30 2 *"', "day of month is mistyped or never comes"),
        (TIMED + 'cron = "0 0 */31 * MON#2"', "would never fire"),
        (TIMED + "cron = 5", "must be text"),
        (TIMED, 'either "cron" or "label"'),
        (DAILY + 'label = "x"', 'either "cron" or "label"'),
        (DAILY + 'allow = ["operator"]', '"allow" is for'),
        (DAILY + 'timezone = "Europe/Pariss"', 'time zone "Europe/Pariss" is not known'),
        (DAILY + 'timezone = "../passwd"', "is not known"),
        (DAILY + 'timezone = "Europe"', "is not known"),
        (DAILY + 'pack = "sollo"', ':5: .*Did you mean "solo"'),
        (DAILY + 'pack = "review-pr"', "reviews a pull request"),
        (DAILY + "daily_cap = 0", "must be 1 to"),
        (DAILY + "dailycap = 1", 'Did you mean "daily_cap"'),
        (DAILY + DAILY.replace("nightly", "Nightly"), ":6: two triggers are named"),
        (DAILY.replace("nightly", "../x"), "a trigger's name is"),
        (DAILY.replace('name = "nightly"', ""), '"name" is missing'),
        (DAILY.replace("Tidy.", " "), 'needs "text"'),
        (DAILY.replace("[[triggers]]", "[triggers]"), r"under \[\[triggers\]\]"),
        (LABELLED, 'needs "allow"'),
        (LABELLED + "allow = []", "cannot be empty"),
        (LABELLED + 'allow = ["*"]', "is not a login"),
        (LABELLED + 'allow = ["org/team"]', "is not a login"),
        (ALLOWED.replace("forge", "a,b"), "one label"),
        (ALLOWED + ALLOWED.replace("fix", "other"), "has this label too"),
    ],
)
def test_a_mistake_is_named(text, problem, tmp_path):
    with pytest.raises(ConfigError, match=problem):
        load(text, tmp_path)


def test_logins_match_in_any_case_and_an_app_is_not_the_person_of_its_name(tmp_path):
    [trigger] = load(LABELLED + 'allow = ["@Operator", "helper[bot]"]', tmp_path)
    logins = ("OPERATOR", "helper[bot]", "operator[bot]", "helper", "operator2")
    assert list(filter(trigger.allows, logins)) == ["OPERATOR", "helper[bot]"]


@pytest.mark.parametrize(
    ("cron", "after", "times"),
    [
        ("30 2 * * *", "03-28T12:00+01:00", "03-29T03:00+02:00 03-30T02:30+02:00"),
        ("*/30 2 * * *", "03-28T12:00+01:00", "03-29T03:00+02:00 03-30T02:00+02:00"),
        ("0 */2 * * *", "03-29T01:00+01:00", "03-29T03:00+02:00 03-29T04:00+02:00"),
        ("30 2 * * *", "10-24T12:00+02:00", "10-25T02:30+02:00 10-26T02:30+01:00"),
        ("30 2 * * *", "10-25T02:10+01:00", "10-26T02:30+01:00"),
        ("*/30 2 * * *", "10-25T02:10+02:00", "10-25T02:30+02:00 10-26T02:00+01:00"),
        ("@hourly", "10-25T01:30+02:00", "10-25T02:00+02:00 10-25T02:00+01:00 10-25T03:00+01:00"),
    ],
)
def test_daylight_saving_neither_skips_nor_doubles_a_run(cron, after, times):
    schedule = Schedule.parse(cron, ZoneInfo("Europe/Paris"))
    moment = datetime.fromisoformat(f"2026-{after}").timestamp()
    for expected in times.split():
        moment = schedule.next_after(moment)
        assert moment == datetime.fromisoformat(f"2026-{expected}").timestamp()
