"""How often the daemon runs the whole suite for `solo`, with the checks that `init` writes."""

import pytest

from tests.support import repos

CONFIG = """
[environment]
python = ["."]
[checks]
tests.run = "python -m unittest discover"
types.run = "! grep -qs untyped *.md"
coverage = { run = "with-coverage python -m unittest discover", report = "coverage.lcov" }
mutation.run = "python -m unittest discover"
"""
OTHER = """import unittest


class Other(unittest.TestCase):
    def test_that_only_a_whole_run_includes(self):
        with open({count!r}, "a") as file:
            file.write("x")
"""
PRICE = """import unittest

from shop import price


class Price(unittest.TestCase):
    def test_price(self):
        self.assertEqual(price(3), 6)
"""
SHOP = "def price(count):\n    return %s\n"


@pytest.fixture
def runs(swarm):
    """The number of whole runs since the last call."""
    (count := swarm.scripts / "count").touch()
    files = {
        "shop.py": SHOP % "count * 2",
        "test_price.py": PRICE,
        "test_a.py": OTHER.format(count=str(count)),
    }
    swarm.configure(config=CONFIG, pack="solo", files=files).start()

    def since():
        found = len(count.read_text())
        count.write_text("")
        return found

    return since


@pytest.mark.slow
def test_a_green_change_runs_the_suite_once_from_its_check_to_its_landing(swarm, runs):
    coder = swarm.role("coder")
    swarm.add("first", "--keeps-behaviour")
    coder.work({"NOTES.md": "Prices are in cents.\n"})
    swarm.until("first", "done")
    runs()

    swarm.add("second", "--keeps-behaviour")
    coder.take()
    coder.commit({"shop.py": SHOP % "2 * count"})
    assert (checked := coder.helper("check")).code == 0, checked
    assert "mutation passed" in checked.out
    coder.hand_off()
    swarm.until("second", "done")
    assert runs() == 1
    assert repos.git(swarm.root, "show", "main:shop.py").endswith("2 * count")


@pytest.mark.slow
def test_mutation_waits_for_the_cheap_checks_and_runs_after_an_override(swarm, runs):
    swarm.add("tea", "--keeps-behaviour")
    swarm.role("coder").work({"shop.py": SHOP % "2 * count", "NOTES.md": "untyped\n"})
    latest = swarm.settle().store.measurements.latest_results(swarm.task("tea").id)
    assert (latest["types"].status, "mutation" in latest) == ("failed", False)
    swarm.cli("task", "override", "tea", "types", "-m", "It is typed later.")
    swarm.until("tea", "done")
    assert swarm.store.measurements.latest_results(swarm.task("tea").id)["mutation"].status == "passed"
