from tests.unit.checks.rig import UNITTEST, Rig

BUG, FIX = {"shop.py": "def double(n): return n + 2\n"}, {"shop.py": "def double(n): return n * 2\n"}


def case(name, argument, expected):
    body = f"    def test_it(self): self.assertEqual(shop.double({argument}), {expected})\n"
    return {f"test_{name}.py": f"import shop, unittest\nclass Shop(unittest.TestCase):\n{body}"}


def verdict(folder, base, change):
    [result] = Rig(folder, base).change(change).run(["red-green"], f"checks.tests.run = '{UNITTEST}'")
    return result.status, result.summary.split(":")[0]


def test_a_test_that_shows_the_bug_passes(tmp_path):
    expected = "passed", "1 test failed on the base and passed on the commit"
    assert verdict(tmp_path, BUG, FIX | case("new", 3, 6)) == expected


def test_a_test_that_passes_without_the_fix_fails(tmp_path):
    assert verdict(tmp_path, BUG, FIX | case("new", 2, 4)) == ("failed", "not red")


def test_a_fix_that_does_not_work_fails(tmp_path):
    assert verdict(tmp_path, BUG, case("new", 3, 6)) == ("failed", "not green")


def test_a_fix_without_a_test_fails(tmp_path):
    status, summary = verdict(tmp_path, BUG, FIX)
    assert (status, summary.split(";")[0]) == ("failed", "no test was added or edited")


def test_an_old_failure_is_not_taken_for_red(tmp_path):
    assert verdict(tmp_path, BUG | case("old", 0, 9), FIX | case("new", 2, 4)) == ("failed", "not red")


def test_an_old_failure_does_not_spoil_a_good_fix(tmp_path):
    assert verdict(tmp_path, BUG | case("old", 0, 9), FIX | case("new", 3, 6))[0] == "passed"


def test_a_renamed_test_does_not_run_twice_on_the_base(tmp_path):
    change = FIX | {"test_old.py": None} | case("new", 2, 4)
    assert verdict(tmp_path, BUG | case("old", 2, 4), change) == ("failed", "not red")


def test_a_runner_that_crashes_on_the_base_is_not_red(tmp_path):
    rig = Rig(tmp_path, BUG).change(FIX | case("new", 2, 4) | {"tool": ""})
    result = rig.check("red-green", run=f"cat tool && {UNITTEST}")
    assert (result.status, "crashed on the base" in result.summary) == ("error", True)


def test_it_is_skipped_without_a_base(tmp_path):
    assert Rig(tmp_path, BUG).check("red-green", run="true").status == "skipped"
