import pytest

from tests.unit.checks.rig import PYTEST, UNITTEST, Rig, places


def suite(**verdicts):
    body = "".join(f"    def test_{name}(self): self.assertTrue({ok})\n" for name, ok in verdicts.items())
    return {"test_shop.py": f"import unittest\nclass Shop(unittest.TestCase):\n{body}"}


@pytest.mark.parametrize("run", [UNITTEST, PYTEST])
def test_passing_tests_are_counted(tmp_path, run):
    result = Rig(tmp_path, suite(a=True, b=True)).check("tests", run=run)
    assert (result.status, result.summary) == ("passed", "2 of 2 tests passed")


@pytest.mark.parametrize("run", [UNITTEST, PYTEST, f"{PYTEST} || true"])
def test_a_run_without_tests_is_an_error(tmp_path, run):
    result = Rig(tmp_path).check("tests", run=run)
    assert (result.status, result.summary) == ("error", "no tests ran; add a test, or let one run")


def test_a_pipe_cannot_hide_failing_tests(tmp_path):
    result = Rig(tmp_path, suite(a=False)).check("tests", run=f"{UNITTEST} 2>&1 | cat")
    assert (result.status, result.summary) == ("failed", "0 of 1 tests passed; make the failing tests pass")


@pytest.mark.parametrize(
    ("keys", "summary"),
    [
        ({"run": "no-such-program"}, "could not run: "),
        ({"run": "./README.md"}, "could not run: "),
        ({"run": "sleep 600", "timeout": 0.2}, "timed out after 0.2 s"),
    ],
)
def test_a_command_without_a_verdict_is_an_error(tmp_path, keys, summary):
    result = Rig(tmp_path).check("tests", **keys)
    assert result.status == "error"
    assert result.summary.startswith(summary)


def test_the_same_failing_test_is_preexisting_until_a_new_one_joins_it(tmp_path):
    rig = Rig(tmp_path, suite(old=False)).change(suite(old=False, new=True))
    result = rig.check("tests", run=UNITTEST)
    assert (result.status, result.preexisting) == ("failed", True)
    result = rig.change(suite(old=False, new=False)).check("tests", run=UNITTEST)
    assert (result.status, result.preexisting) == ("failed", False)
    assert [finding.value for finding in result.findings] == [None, "fails on the base too"]
    assert rig.checkouts.count(rig.base) == 1


def test_trading_one_failure_for_another_is_the_roles(tmp_path):
    rig = Rig(tmp_path, suite(a=False, b=True)).change(suite(a=True, b=False))
    result = rig.check("tests", run=PYTEST)
    assert places(result) == [(None, None, "test_shop.py::Shop::test_b")]
    assert not result.preexisting


@pytest.mark.parametrize("run", [UNITTEST, "python test_shop.py && false", "python absent.py"])
def test_a_base_that_could_not_run_excuses_nothing(tmp_path, run):
    result = Rig(tmp_path).change(suite(a=False)).check("tests", run=run)
    assert (result.status, result.preexisting) == ("failed", False)


def test_a_linters_old_complaints_are_preexisting_and_a_new_one_is_not(tmp_path):
    lint = '! grep -n TODO "$PWD/a.txt" /dev/null'
    rig = Rig(tmp_path, {"a.txt": "TODO one\n"}).change({"a.txt": "fine\nTODO one\n"})
    assert rig.check("lint", run=lint).preexisting
    assert not rig.change({"a.txt": "TODO one\nTODO two\n"}).check("lint", run=lint).preexisting


def test_a_damaged_cache_is_measured_again(tmp_path):
    rig = Rig(tmp_path).change({"a": "1"})
    rig.check("lint", run="false")
    [saved] = (tmp_path / "cache/base").iterdir()
    saved.write_text('{"format": 1, "fail')
    assert rig.check("lint", run="false").preexisting


def test_a_deletion_in_its_scope_runs_the_check(tmp_path):
    rig = Rig(tmp_path, {"web/a": "1", "b": "2"}).change({"web/a": None})
    assert rig.check("web", run="true", paths=["web"]).status == "passed"


MEND = "for f in a.py uv.lock; do sed s/ugly/neat/ $f > new && mv new $f; done"


def test_a_linter_that_passes_by_rewriting_the_tasks_lines_fails(tmp_path):
    rig = Rig(tmp_path, {"a.py": "x = 1\n", "uv.lock": ""}).change({"a.py": "x = 1\nugly = 2\n"})
    result = rig.check("lint", run=MEND)
    assert (result.status, places(result)) == ("failed", [("a.py", 2, "rewritten by the command")])


@pytest.mark.parametrize(
    ("name", "change", "rewritten"),
    [
        ("lint", {"a.py": "ugly = 1\ny = 2\n"}, "1 tracked file (a.py)"),
        ("lint", {"uv.lock": "ugly\n"}, "2 tracked files (a.py, uv.lock)"),
        ("build", {"a.py": "ugly = 2\n"}, "1 tracked file (a.py)"),
        ("tests", {"a.py": "ugly = 2\n"}, "1 tracked file (a.py)"),
    ],
)
def test_other_rewrites_pass_and_are_named(tmp_path, name, change, rewritten):
    result = Rig(tmp_path, {"a.py": "ugly = 1\n", "uv.lock": ""}).change(change).check(name, run=MEND)
    assert (result.status, result.summary) == ("passed", f"exit 0; it rewrote {rewritten}")


@pytest.mark.parametrize(
    ("added", "status"), [("", "passed"), ("a.py:9: error: Name is not defined\n", "failed")]
)
def test_old_failures_can_be_allowed_while_new_ones_still_fail(tmp_path, added, status):
    old = "a.py:{}: error: Cannot find implementation or library stub\n".format
    rig = Rig(tmp_path, {"errors": old(1)}).change({"errors": old(4) + added})
    assert rig.check("types", run="cat errors; false", allow_old_failures=True).status == status


def test_the_summary_names_the_new_complaint_and_not_an_old_one(tmp_path):
    rig = Rig(tmp_path, {"errors": "z.py:1: too long\n"}).change(
        {"errors": "a.py:3: unused\nz.py:2: too long\n"}
    )
    assert rig.check("lint", run="cat errors; false").summary.startswith("exit 1: a.py:3: unused; some of")
