import os
import shutil
from pathlib import Path

import pytest

from forge_tui.checks import catalog
from forge_tui.checks.running.report_formats import read_jest, read_junit
from forge_tui.config.table import Table
from forge_tui.errors import ConfigError
from tests.unit.checks.rig import GO_MOD, PYTEST, UNITTEST, Rig, need

RUSTUP_HOME = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
QUIET = {"pytest.ini": "[pytest]\naddopts = -rs -q\n"}
PASSES = '<testsuite><testcase classname="Shop" name="adds"/></testsuite>'
FAILS = '<testsuite><testcase classname="Shop" name="adds"><failure message="not 4"/></testcase></testsuite>'
SKIPS = '<testsuite><testcase classname="Shop" name="adds"><skipped/></testcase></testsuite>'


def names(result):
    return [finding.name for finding in result.findings]


def test_a_quiet_pytest_cannot_hide_that_every_test_was_skipped(tmp_path):
    files = {"test_a.py": "import pytest\n@pytest.mark.skip\ndef test_a(): pass\n"}
    result = Rig(tmp_path, QUIET | files).check("tests", run=PYTEST)
    assert (result.status, result.tests_ran) == ("error", 0)
    assert result.summary.startswith("no tests ran: 1 skipped")


def test_a_quiet_pytest_behind_a_script_and_a_pipe_still_names_its_failures(tmp_path):
    test = "import pytest\n@pytest.mark.parametrize('n', ['a - b', ''])\ndef test_a(n): assert not n\n"
    rig = Rig(tmp_path, QUIET | {"tests/test_a.py": test, "run.sh": f"{PYTEST} | cat"})
    result = rig.check("tests", run="sh run.sh")
    assert (result.status, result.tests_ran) == ("failed", 2)
    assert names(result) == ["tests/test_a.py::test_a[a - b]"]
    assert "assert not 'a - b'" in result.findings[0].detail


def test_a_second_pytest_does_not_hide_what_the_first_one_failed(tmp_path):
    files = {"test_a.py": "def test_a(): assert 0\n", "test_b.py": "def test_b(): pass\n"}
    result = Rig(tmp_path, files).check("tests", run=f"{PYTEST} -q test_a.py; {PYTEST} -q test_b.py")
    assert (result.status, names(result)) == ("failed", ["test_a.py::test_a"])


def test_a_pytest_that_cannot_write_a_report_is_run_without_one(tmp_path):
    rig = Rig(tmp_path, {"test_a.py": "def test_a(): pass\n"})
    result = rig.check("tests", run=f"{PYTEST} -p no:junitxml")
    assert (result.status, result.summary, result.flaky) == ("passed", "1 of 1 tests passed", ())


def test_a_runner_that_a_test_starts_is_not_counted(tmp_path):
    test = f"""import subprocess, unittest
class Tool(unittest.TestCase):
    def test_it(self):
        assert subprocess.run("{PYTEST} sample.py", shell=True, capture_output=True).returncode == 1
"""
    rig = Rig(tmp_path, {"test_tool.py": test, "sample.py": "def test_a(): assert 0\n"})
    assert rig.check("tests", run=UNITTEST).summary == "1 of 1 tests passed"


@pytest.mark.parametrize(
    ("report", "status", "summary"),
    [
        (PASSES, "passed", "1 of 1 tests passed"),
        (FAILS, "failed", "0 of 1 tests passed"),
        (SKIPS, "error", "no tests ran: 1 skipped"),
        ("<testsuites/>", "error", "no tests ran"),
        ("<testsuite><testcase", "error", "the report out/a.xml is not valid XML"),
        ("<html/>", "error", "the report out/a.xml is XML, but not JUnit's"),
    ],
)
@pytest.mark.parametrize("junit", ["out/a.xml", ["**/out/*.xml"]])
def test_a_configured_report_gives_the_verdict(tmp_path, report, status, summary, junit):
    rig = Rig(tmp_path, {"sample": report})
    result = rig.check("suite", run="mkdir -p out; cp sample out/a.xml", junit=junit)
    assert (result.status, result.summary[: len(summary)]) == (status, summary)


def test_a_report_that_this_run_did_not_write_is_never_read(tmp_path):
    rig = Rig(tmp_path, {"committed.xml": PASSES})
    rig.setup = "cp committed.xml stale.xml"
    result = rig.check("tests", run="true", junit="*.xml")
    assert (result.status, result.summary.split(";")[0]) == ("error", "the command wrote no report at *.xml")
    assert "`junit`" in result.operator_advice


def test_a_passing_report_does_not_outweigh_the_exit_code(tmp_path):
    result = Rig(tmp_path, {"sample": PASSES}).check("tests", run="cp sample a.xml; exit 2", junit="a.xml")
    assert result.status == "failed"


def test_a_report_is_not_read_through_a_symlink(tmp_path):
    (tmp_path / "elsewhere.xml").write_text(PASSES)
    result = Rig(tmp_path).check("tests", run=f"ln -s {tmp_path}/elsewhere.xml a.xml", junit="a.xml")
    assert (result.status, "symlink" in result.summary) == ("error", True)


@pytest.mark.parametrize("junit", ["../a.xml", "/tmp/a.xml", 3])
def test_a_report_must_lie_in_the_repository(junit):
    with pytest.raises(ConfigError, match="junit"):
        catalog.build("tests", Table({"junit": junit}))


@pytest.mark.parametrize(
    ("tool", "build", "folder"),
    [
        ("mvnw", "pom.xml", "core/target/surefire-reports"),
        ("gradlew", "build.gradle", "build/test-results/test"),
    ],
)
def test_the_reports_of_maven_and_gradle_are_found(tmp_path, tool, build, folder):
    rig = Rig(
        tmp_path, {build: "", "sample": FAILS, tool: f"mkdir -p {folder}; cp sample {folder}/TEST-a.xml"}
    )
    assert names(rig.check("tests", run=f"sh {tool} -q test")) == ["Shop.adds"]
    rig.change({tool: "true"})
    assert rig.check("tests", run=f"sh {tool} -q test").summary.startswith("no tests ran")
    assert rig.check("build", run=f"sh {tool} build -x test").status == "passed"


def test_tests_are_named_as_their_runner_names_them(tmp_path):
    vitest = b'<testsuite><testcase classname="a.test.ts" name="shop &gt; adds"/></testsuite>'
    assert [case.id for case in read_junit(vitest, "vitest")] == ["a.test.ts > shop > adds"]
    jest = f"""{{"testResults": [
        {{"name": "{tmp_path}/a.js", "status": "passed", "assertionResults":
            [{{"ancestorTitles": ["shop"], "title": "adds", "status": "pending"}}]}},
        {{"name": "{tmp_path}/b.js", "status": "failed", "message": "no parse", "assertionResults": []}}]}}"""
    found = [(case.id, case.verdict) for case in read_jest(jest.encode(), tmp_path)]
    assert found == [("a.js › shop › adds", "skipped"), ("b.js", "failed")]


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["", "--test-reporter=dot"])
def test_node_reports_behind_npm_whatever_its_reporter(tmp_path, monkeypatch, flags):
    need("npm", monkeypatch)
    head = "const { describe, it } = require('node:test');\n"
    files = {"package.json": f'{{"scripts": {{"test": "node --test {flags}"}}}}', "empty.test.js": ""}
    rig = Rig(tmp_path, files | {"a.test.js": head + "it.skip('adds', () => {});"})
    assert rig.check("tests", run="npm test").summary.startswith("no tests ran: 1 skipped")
    rig.change({"a.test.js": head + "describe('shop', () => { it('adds', () => { throw Error('x'); }); });"})
    assert names(rig.check("tests", run="npm test")) == ["shop > adds"]


@pytest.mark.slow
def test_go_names_its_tests_without_a_flag_and_keeps_the_users_own(tmp_path, monkeypatch):
    need("go", monkeypatch)
    (tmp_path / "goenv").write_text("GOFLAGS=-tags=shop\n")
    monkeypatch.setenv("GOENV", str(tmp_path / "goenv"))
    monkeypatch.delenv("GOFLAGS", raising=False)
    test = '//go:build shop\n\npackage shop\nimport "testing"\nfunc TestA(t *testing.T) { %s }\n'
    rig = Rig(tmp_path, GO_MOD | {"a_test.go": test % "t.Skip()"})
    assert rig.check("tests", run="go vet ./... && go test ./...").summary.startswith(
        "no tests ran: 1 skipped"
    )
    [finding] = rig.change({"a_test.go": test % "absent()"}).check("tests", run="go test ./...").findings
    assert (finding.name, "undefined: absent" in finding.detail) == ("example.com/shop", True)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not installed")
def test_a_cargo_test_that_does_not_compile_on_the_base_is_red(tmp_path, monkeypatch):
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP_HOME)
    rig = Rig(tmp_path, {"Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\n', "src/lib.rs": ""})
    assert rig.check("tests", run="cargo test -q").summary.startswith("no tests ran")
    test = "extern crate shop;\n#[test]\nfn adds() { assert_eq!(shop::two(), 2); }\n"
    rig.change({"src/lib.rs": "pub fn two() -> u8 { 2 }\n", "tests/a.rs": test})
    assert rig.check("red-green", run="cargo test -q").status == "passed"
    rig.change({"src/lib.rs": "pub fn two() -> u8 { 3 }\n"})
    assert names(rig.check("tests", run="cargo test -q")) == ["adds"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "flag", "report", "failure"),
    [
        (
            "vitest/vitest.mjs",
            "--outputFile.junit=",
            """'<testsuite><testcase classname="a.ts" name="adds"><failure/></testcase></testsuite>'""",
            "web/a.ts > adds",
        ),
        (
            "jest/bin/jest.js",
            "--outputFile=",
            """JSON.stringify({testResults: [{name: process.cwd() + "/a.js", status: "failed",
                assertionResults: [{ancestorTitles: [], title: "adds", status: "failed"}]}]})""",
            "web/a.js › adds",
        ),
    ],
)
def test_a_node_runner_is_given_its_report_flag_and_its_tests_carry_their_folder(
    tmp_path, monkeypatch, script, flag, report, failure
):
    need("node", monkeypatch)
    stand_in = f"""const file = process.argv.find((arg) => arg.startsWith("{flag}")).slice({len(flag)});
import("fs").then((fs) => fs.writeFileSync(file, {report}));"""
    rig = Rig(tmp_path, {f"web/{script}": stand_in})
    assert names(rig.check("tests", run=f"cd web && node {script}")) == [failure]
