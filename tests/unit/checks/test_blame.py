import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from forge_tui.checks.context import Cancelled
from forge_tui.checks.running import turns
from forge_tui.errors import MachineError
from tests.support.waiting import wait_for
from tests.unit.checks.rig import Rig


def runner(**tests):
    """A script that prints what pytest would. Each test is a shell condition."""
    lines = [f'({test}) || {{ echo "FAILED t.py::{name}"; f=$((f+1)); }}' for name, test in tests.items()]
    summary = f'echo "$f failed, $(({len(tests)}-f)) passed in 0.1s"'
    return {"suite.sh": "\n".join(("echo >> $FORGE_ROOT/../runs; f=0", *lines, summary, "test $f = 0"))}


def second_time(mark="mark"):
    return f"test -e {mark} || ! touch {mark}"


def check(rig, name="suite"):
    return rig.check(name, run="sh suite.sh")


def cached(folder):
    return list(folder.glob("cache/base/*"))


def test_a_test_that_passes_the_second_time_is_flaky_and_blames_nobody(tmp_path):
    rig = Rig(tmp_path, runner(a="true", b=second_time())).change({"notes.md": "x"})
    result = check(rig)
    assert (result.status, result.flaky, result.tests_ran) == ("passed", ("t.py::b",), 2)
    assert result.summary == "2 of 2 tests passed; flaky (failed, then passed): t.py::b"
    assert rig.base not in rig.checkouts


def test_a_flaky_test_does_not_excuse_one_that_fails_twice(tmp_path):
    result = check(Rig(tmp_path, runner(a="false", b=second_time())))
    assert (result.status, result.flaky) == ("failed", ("t.py::b",))
    assert [finding.name for finding in result.findings] == ["t.py::a"]


def test_a_test_that_fails_only_in_the_second_run_gets_its_own_second_run(tmp_path):
    result = check(Rig(tmp_path, runner(a=second_time(), b='test "$(wc -l < ../runs)" -ne 2')))
    assert (result.status, result.flaky) == ("passed", ("t.py::a", "t.py::b"))


def test_skipping_a_failed_test_the_second_time_is_no_pass(tmp_path):
    report = '<testsuite><testcase name="a"><%s/></testcase><testcase name="b"/></testsuite>'
    rig = Rig(tmp_path, {"first": report % "failure", "second": report % "skipped"})
    run = f"if {second_time()}; then cp second r.xml; else cp first r.xml; fi"
    assert rig.check("tests", run=run, junit="r.xml").status == "failed"


def test_an_unknown_runner_is_run_again_and_a_linter_is_not(tmp_path):
    rig = Rig(tmp_path)
    assert rig.check("tests", run=second_time()).flaky == (second_time(),)
    assert rig.check("lint", run=second_time()).status == "failed"


def test_the_second_run_judges_the_commit_and_not_what_the_first_mended(tmp_path):
    result = check(Rig(tmp_path, {"a": "bad"} | runner(a="grep good a || ! echo good > a")))
    assert (result.status, result.flaky) == ("failed", ())


def test_a_flaky_failure_of_the_base_is_neither_cached_nor_an_excuse(tmp_path):
    result = check(Rig(tmp_path, runner(a=second_time())).change(runner(a="false")))
    assert (result.status, result.preexisting, cached(tmp_path)) == ("failed", False, [])


def test_a_flaky_new_test_is_not_red(tmp_path):
    rig = Rig(tmp_path, runner(a="sh test_a.sh") | {"test_a.sh": "true"}).change({"test_a.sh": second_time()})
    result = rig.check("red-green", run="sh suite.sh", paths=["test_a.sh"])
    assert (result.summary.split(":")[0], result.flaky) == ("not red", ("t.py::a",))


def test_a_port_that_another_program_holds_is_the_machines_fault_and_is_not_cached(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        listen = (
            f"python -ISc 'import socket; socket.create_server((\"127.0.0.1\", {server.getsockname()[1]}))'"
        )
        rig = Rig(tmp_path, runner(a=listen)).change({"notes.md": "x"})
        result = check(rig)
    assert (result.status, result.fault, result.blocks, cached(tmp_path)) == ("error", "machine", True, [])
    assert check(rig).status == "passed"


def test_a_second_run_waits_until_no_other_check_runs_tests(tmp_path):
    busy, progress = tmp_path / "busy", []
    rig = Rig(tmp_path, runner(a=f"! test -e {busy}"))
    with ThreadPoolExecutor() as pool:
        with turns.beside_others(threading.Event()):
            busy.touch()
            hooks = {"progress": lambda _, text: progress.append(text)}
            results = pool.submit(rig.run, ["tests"], "checks.tests.run = 'sh suite.sh'", **hooks)
            wait_for(lambda: any("again" in text for text in progress))
            wait_for(_someone_waits)
            busy.unlink()
        assert results.result()[0].status == "passed"


def _someone_waits():
    cancelled = threading.Event()
    cancelled.set()
    try:
        with turns.beside_others(cancelled):
            return False
    except Cancelled:
        return True


@pytest.mark.parametrize(
    ("script", "fault"),
    [
        ("kill -9 $$", "machine"),
        ("echo 'OSError: [Errno 24] Too many open files'; false", "machine"),
        ("echo 'getaddrinfo EAI_AGAIN'; false", "machine"),
        ("no-such-program", "setup"),
        ("python -ISm absent", "setup"),
    ],
)
def test_trouble_is_the_machines_only_when_the_base_meets_it_too(tmp_path, script, fault):
    shared = check(Rig(tmp_path / "shared", {"suite.sh": script}).change({"a": "1"}))
    assert (shared.status, shared.fault, cached(tmp_path / "shared")) == ("error", fault, [])
    assert shared.operator_advice
    assert "forge.toml" not in shared.summary
    own = check(Rig(tmp_path / "own", {"suite.sh": "true"}).change({"suite.sh": script}))
    assert (own.blocks, own.fault) == (True, None)


def test_the_machines_trouble_does_not_cover_a_test_that_the_task_broke(tmp_path):
    offline = "echo Network is unreachable; false"
    result = check(Rig(tmp_path, runner(a=offline, b="true")).change(runner(a=offline, b="false")))
    assert (result.status, result.fault, result.preexisting) == ("failed", None, False)


@pytest.mark.parametrize(
    ("setup", "fault"),
    [
        ("false", "setup"),
        ("! test -e new", None),
        ("! test -e new || { echo Could not resolve host >&2; false; }", "machine"),
    ],
)
def test_a_failed_set_up_is_the_roles_only_when_it_works_on_the_base(tmp_path, setup, fault):
    rig = Rig(tmp_path).change({"new": ""})
    rig.setup = setup
    result = rig.check("tests", run="true")
    assert (result.status, result.fault) == ("error", fault)


def test_a_set_up_that_fails_once_blames_nobody(tmp_path):
    rig = Rig(tmp_path).change({"new": ""})
    rig.setup = second_time(tmp_path / "mark")
    assert rig.check("tests", run="true").status == "passed"


def test_a_sandbox_that_cannot_be_built_is_the_machines_fault(tmp_path):
    def confine(*_):
        raise MachineError("no namespaces")

    [result] = Rig(tmp_path).run(["tests"], "checks.tests.run = 'true'", confine=confine)
    assert (result.status, result.fault) == ("error", "machine")
