import os
from pathlib import Path

import pytest

from forge_tui.checks.catalog import build, hidden_folder, kind_of
from forge_tui.config.table import Table
from forge_tui.engine.check_reports import report
from forge_tui.errors import ConfigError
from forge_tui.pipeline.result import Fault, Status
from tests.support.repos import write
from tests.unit.checks.rig import Rig

TESTS = """
import unittest, shop
class Secretive(unittest.TestCase):
    def test_light(self): self.assertEqual(shop.shipping(1), 5)
    def test_heaviest(self): self.assertEqual(shop.shipping(77), 40)
"""
RUN = "python -m unittest discover -s hidden"


def run(tmp_path, source, line=RUN):
    write(tmp_path / "kept", {"test_rates.py": TESTS})
    rig = Rig(tmp_path)
    (rig.root / "hidden").symlink_to(tmp_path / "elsewhere")
    settings = (
        f"checks.hidden = {{ folder = '../kept', run = '{line}' }}\nchecks.after.run = 'test -L hidden'"
    )
    return rig.change({"shop.py": source}).run(["hidden", "after"], settings)


def test_right_work_passes_and_no_other_check_finds_the_tests(tmp_path):
    hidden, after = run(tmp_path, "def shipping(kg): return min(5 * kg, 40)\n")
    assert (hidden.status, hidden.summary, after.status) == (
        Status.PASSED,
        "hidden 2 of 2 tests passed",
        Status.PASSED,
    )
    assert not os.path.lexists(tmp_path / "elsewhere")


def test_a_role_is_told_only_counts_and_the_operator_everything(tmp_path):
    hidden, _ = run(tmp_path, "def shipping(kg): return 5 * kg\n")
    assert hidden.blocks and not (hidden.fault or hidden.preexisting)
    assert report([hidden]) == f"hidden failed: {hidden.summary}"
    assert hidden.summary.startswith("1 of 2 hidden tests failed") and "heaviest" not in hidden.summary
    assert all(part in report([hidden], for_operator=True) for part in ("test_heaviest", "385 != 40"))


def test_source_that_ends_the_run_with_success_does_not_pass(tmp_path):
    hidden, _ = run(tmp_path, "import os; os._exit(0)\n")
    assert hidden.blocks and hidden.summary.startswith("no hidden test ran")


def test_a_missing_folder_is_the_fault_of_the_set_up(tmp_path):
    result = Rig(tmp_path).check("hidden", folder="../nowhere", run="true")
    assert (result.status, result.fault) == (
        Status.ERROR,
        Fault.SETUP,
    ) and "nowhere" in result.operator_advice


@pytest.mark.parametrize("folder", ["tests/hidden", ".", ".."])
def test_a_folder_that_roles_can_read_is_refused(folder):
    with pytest.raises(ConfigError, match="outside the repository"):
        hidden_folder(Table({"folder": folder}), Path("/srv/shop"))


def test_a_command_that_was_named_hidden_stays_a_command_and_a_folder_needs_a_command():
    assert kind_of("hidden", Table({"run": "make hidden"})) == "command"
    with pytest.raises(ConfigError, match="run"):
        build("hidden", Table({"folder": "/srv/kept"}))
