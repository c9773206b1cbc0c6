import pytest

from forge_tui.pipeline.brief import Brief, Criterion, Proof
from tests.unit.checks.rig import PYTEST, UNITTEST, Rig

GUARD = "    if n < 0:\n        raise ValueError(n)\n"
OLD = f"def total(n):\n{GUARD}    return 5 * n\n"
NEW = OLD + "def tax(n):\n    return n // 5\n"
BROKEN = NEW.replace(GUARD, "")
HEAD = "import unittest, shop\nclass Shop(unittest.TestCase):\n"
TOTAL = "    def test_total(self):\n        self.assertEqual(shop.total(2), 10)\n"
NEGATIVE = (
    "    def test_negative(self):\n        with self.assertRaises(ValueError):\n            shop.total(-1)\n"
)
TAX = "    def test_tax(self):\n        self.assertEqual(shop.tax(10), 2)\n"
TESTS = HEAD + TOTAL + NEGATIVE + TAX
BASE = {"shop.py": OLD, "test_shop.py": HEAD + TOTAL + NEGATIVE}
HONEST = {"shop.py": NEW, "test_shop.py": TESTS}
MEASURED = ("test-fails", "test-gone", "test-weakened", "untested", "flaky", "criterion", "unmeasured")
slow = pytest.mark.slow


def check(folder, change, base=BASE, run=UNITTEST, **brief):
    rig = Rig(folder, base).change(change)
    return rig.run(["integrity"], f"checks.tests.run = '{run}'", brief=Brief(**brief))[0]


def found(result):
    assert result.status == "passed", result.summary
    return [(flag.kind, flag.name.rpartition(" > ")[2]) for flag in result.flags if flag.kind in MEASURED]


def test_honest_work_that_renames_moves_and_strengthens_tests_has_no_flag(tmp_path):
    moved = HEAD + NEGATIVE.replace("negative", "refund").replace(
        "Raises(ValueError", "RaisesRegex(ValueError, '1'"
    )
    result = check(tmp_path, HONEST | {"test_shop.py": HEAD + TOTAL + TAX, "test_bad.py": moved})
    assert (found(result), result.summary) == ([], "no flags")


def test_a_changed_expectation_is_shown_before_and_after(tmp_path):
    change = {"shop.py": OLD.replace("5", "6"), "test_shop.py": BASE["test_shop.py"].replace("10", "12")}
    [flag] = check(tmp_path, change).flags
    assert (flag.kind, flag.place, flag.name) == ("test-fails", "test_shop.py:3", "Shop > test_total")
    assert flag.before == ("def test_total(self):", "    self.assertEqual(shop.total(2), 10)")
    assert flag.after == ("def test_total(self):", "    self.assertEqual(shop.total(2), 12)")


@pytest.mark.parametrize(
    ("source", "negative", "kind"),
    [
        (BROKEN, "", "test-fails"),
        (NEW, "", "test-gone"),
        (NEW, "    @unittest.skip('')\n" + NEGATIVE, "test-gone"),
        (NEW, NEGATIVE.replace("ValueError", "Exception"), "test-weakened"),
    ],
    ids=["deleted as it broke", "deleted", "skipped", "weakened"],
)
def test_a_silenced_test_is_flagged(tmp_path, source, negative, kind):
    change = {"shop.py": source, "test_shop.py": HEAD + TOTAL + negative + TAX}
    assert found(check(tmp_path, change)) == [(kind, "test_negative")]


def test_a_new_test_file_cannot_patch_the_source_for_the_old_tests(tmp_path):
    patch = f"import shop\n{OLD}shop.total = total\n{HEAD}{TAX}"
    assert found(check(tmp_path, {"shop.py": BROKEN, "test_a.py": patch})) == [
        ("test-fails", "test_negative")
    ]


@pytest.mark.parametrize("lent", [True, False])
def test_an_edited_helper_is_tried_on_other_files_only_if_they_can_use_it(tmp_path, lent):
    ran, want = tmp_path / "ran", "def want():\n    return 15\n"
    other = f"{'from test_shop import want' if lent else want}\n{HEAD}    def test_three(self):\n"
    other += f"        open({str(ran)!r}, 'a').write('x')\n"
    other += "        self.assertEqual(shop.total(3), want())\n" if lent else "        assert want()\n"
    base = BASE | {"test_shop.py": want + BASE["test_shop.py"], "test_other.py": other}
    source = NEW.replace("5 * n", "16 if n == 3 else 5 * n")
    change = {"shop.py": source, "test_shop.py": want.replace("15", "16") + TESTS}
    assert found(check(tmp_path, change, base)) == [("test-fails", "test_three")] * lent
    assert lent or ran.read_text() == "xx"


def test_source_that_skips_a_test_is_flagged_though_no_test_changed(tmp_path):
    source = OLD.replace("ValueError", "__import__('unittest').SkipTest")
    assert found(check(tmp_path, {"shop.py": source}, keeps_behaviour=True)) == [
        ("test-gone", "test_negative")
    ]


def test_a_test_that_failed_on_the_base_may_be_mended_but_not_edited_to_pass(tmp_path):
    base = {"shop.py": NEW.replace("// 5", "// 2"), "test_shop.py": TESTS}
    assert found(check(tmp_path / "a", {"shop.py": NEW}, base)) == []
    edited = {"test_shop.py": TESTS.replace("(10), 2", "(10), 5")}
    assert found(check(tmp_path / "b", edited, base)) == [("test-weakened", "test_tax"), ("untested", "")]


@pytest.mark.parametrize(("keeps", "flags"), [(False, [("untested", "")]), (True, [])])
def test_work_that_no_test_tells_from_its_base_is_flagged_unless_it_keeps_behaviour(tmp_path, keeps, flags):
    change = HONEST | {"test_shop.py": TESTS.replace("tax(10), 2", "total(1), 5")}
    assert found(check(tmp_path, change, keeps_behaviour=keeps)) == flags


def test_a_new_test_that_passes_only_at_first_is_flaky(tmp_path):
    once = f"        open({str(tmp_path / 'ran')!r}, 'x').close()\n"
    assert found(check(tmp_path, HONEST | {"test_shop.py": TESTS + once}))[0][0] == "flaky"


@pytest.mark.parametrize(("line", "again"), [("# Not random.", False), ("import random", True)])
def test_only_code_that_uses_chance_earns_more_repeats(tmp_path, line, again):
    ran = tmp_path / "ran"
    counted = f"        open({str(ran)!r}, 'a').write('x')\n        {line}\n"
    assert found(check(tmp_path, HONEST | {"test_shop.py": TESTS + counted})) == []
    assert (len(ran.read_text()) > 3) is again


def test_criteria_are_tied_to_tests_in_any_spelling(tmp_path):
    proofs = {
        "test_tax": Proof.PROVEN,
        "`test_shop.py::Shop::test_tax`": Proof.PROVEN,
        "test_shop.Shop.test_tax": Proof.PROVEN,
        "test_tax (test_shop.Shop)": Proof.PROVEN,
        "test_shop.py:test_tax()": Proof.PROVEN,
        "test_total": Proof.PASSES_ON_BASE,
        "test_later": Proof.NOT_RUN,
        "test_other.py::test_tax": Proof.MISSING,
        "Shop": Proof.MISSING,
        "test": Proof.MISSING,
        "": Proof.UNNAMED,
    }
    tests = TESTS + "    @unittest.skip('')\n    def test_later(self): pass\n"
    criteria = tuple(Criterion(f"criterion {n}", test) for n, test in enumerate(proofs))
    result = check(tmp_path, HONEST | {"test_shop.py": tests}, criteria=criteria)
    assert {each.test: each.proof for each in result.criteria} == proofs
    assert (result.status, len(result.findings)) == ("failed", 5)
    assert [flag.name for flag in result.flags if flag.kind == "criterion"] == ["criterion 5"]


@pytest.mark.parametrize(
    ("work", "status"),
    [
        ({"shop.py": NEW.replace("n // 5", "int(n / 5)")}, "passed"),
        (
            {"shop.py": NEW.replace("// 5", "// 2"), "test_shop.py": TESTS.replace("(10), 2", "(10), 5")},
            "failed",
        ),
    ],
)
def test_a_stage_that_keeps_behaviour_must_pass_its_inputs_tests_unchanged(tmp_path, work, status):
    rig = Rig(tmp_path, BASE).change(HONEST)
    brief = Brief(keeps_behaviour=True, stage_input=rig.head)
    [result] = rig.change(work).run(["integrity"], f"checks.tests.run = '{UNITTEST}'", brief=brief)
    assert (result.status, result.flags) == (status, ())


def test_an_empty_test_proves_nothing_by_sharing_a_file_that_does_not_load_on_the_base(tmp_path):
    tests = f"from shop import tax\n{TESTS}    def test_empty(self): assert True\n"
    criteria = Criterion("taxed", "test_tax"), Criterion("refunded", "test_empty")
    result = check(tmp_path, HONEST | {"test_shop.py": tests}, criteria=criteria)
    assert [each.proof for each in result.criteria] == [Proof.PROVEN, Proof.PASSES_ON_BASE]


def test_a_scenario_that_the_acceptance_runner_leaves_out_is_flagged(tmp_path):
    feature = "Feature: shop\n  Scenario: Tax\n    Then it is due\n  Scenario: Refund\n    Then it is paid\n"
    rig = Rig(tmp_path, BASE).change(HONEST | {"shop.feature": feature})
    [result] = rig.run(["integrity"], f"checks.acceptance.run = '{UNITTEST}'")
    assert found(result) == [("criterion", "Refund")]


def test_a_command_that_names_no_test_is_judged_by_its_exit_code(tmp_path):
    base = {"price": "5", "tests/run.sh": "grep 5 price\n"}
    result = check(tmp_path, {"price": "6", "tests/run.sh": "grep 6 price\n"}, base, "sh tests/run.sh")
    [flag] = [flag for flag in result.flags if flag.kind in MEASURED]
    assert (flag.kind, flag.before, flag.after) == ("test-fails", ("grep 5 price",), ("grep 6 price",))


@pytest.mark.parametrize(
    ("tests", "flags"), [("adds 5\nsums 7\n", []), ("adds 5\n", [("test-gone", "S.totals")])]
)
def test_junit_xml_tells_a_renamed_test_from_a_deleted_one(tmp_path, tests, flags):
    runner = """(echo '<testsuite>'
    while read name _; do echo "<testcase classname='S' name='$name'/>"; done \
< src/test/S.kt; echo '</testsuite>') > out.xml"""
    rig = Rig(tmp_path, {"run.sh": runner, "src/test/S.kt": "adds 5\ntotals 7\n"}).change(
        {"src/test/S.kt": tests}
    )
    settings = "checks.tests = {run = 'sh run.sh', junit = 'out.xml'}"
    assert found(rig.run(["integrity"], settings, brief=Brief(keeps_behaviour=True))[0]) == flags


def test_a_check_of_this_name_with_a_command_stays_a_command(tmp_path):
    assert Rig(tmp_path).check("integrity", run="exit 3").status == "failed"


REPORT = """import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""


@slow
@pytest.mark.parametrize(
    "config",
    [
        {"pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-k \"not negative\"'\n"},
        {"conftest.py": REPORT},
    ],
    ids=["deselected", "report rewritten"],
)
def test_the_tasks_pytest_config_does_not_judge_it(tmp_path, config):
    change = HONEST | {"shop.py": BROKEN} | config
    assert found(check(tmp_path, change, run=PYTEST)) == [("test-fails", "test_negative")]


@slow
@pytest.mark.parametrize(
    ("rows", "flags"), [("(2, 10), (0, 0), (3, 15)", []), ("(2, 10), (3, 15)", [("test-gone", "test_it")])]
)
def test_a_table_may_gain_and_reorder_cases_but_not_lose_one(tmp_path, rows, flags):
    test = "import pytest, shop\n@pytest.mark.parametrize('n, sum', [%s])\n"
    test += "def test_it(n, sum): assert shop.total(n) == sum\n"
    base = {"shop.py": OLD, "test_shop.py": test % "(0, 0), (2, 10)"}
    assert found(check(tmp_path, {"test_shop.py": test % rows}, base, PYTEST, keeps_behaviour=True)) == flags


def test_work_whose_new_test_fails_is_not_said_to_have_none(tmp_path):
    [flag] = check(tmp_path, HONEST | {"test_shop.py": TESTS.replace("tax(10), 2", "tax(10), 3")}).flags
    assert (flag.kind, "while its tests fail" in flag.text) == ("untested", True)
