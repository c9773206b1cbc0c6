"""What `init` would write, run on small projects with the real toolchains."""

import json
import shutil
import subprocess
from dataclasses import dataclass

import pytest

from forge_tui.checks.catalog import build
from forge_tui.checks.detect import detect
from forge_tui.config.table import Table
from tests.support.detected import DetectedRepo, bare_venv
from tests.unit.checks.rig import GO_MOD, Rig, need


@dataclass(frozen=True)
class Sample:
    tool: str
    files: dict
    source: str
    code: str
    """Holds a bug: it gives 4 where it should give 5."""
    test: str
    case: str
    """A test of the bug."""
    untested: str


def python(files, folder, test, case):
    code = "def fee(n):\n    if n > 9:\n        return 0\n    return 4\n"
    untested = "\n\ndef tangle(a, b):\n    if a and b:\n        return 1\n    return 2 if a else 3\n"
    return Sample("python", files, f"{folder}shop/fee.py", code, test, case, untested)


def script(suffix, runner, header, **needs):
    package = {"scripts": {"test": runner}, "devDependencies": needs}
    export = "export " if suffix != "js" else "exports.fee = "
    code = f"{export}function fee(n) {{\n  if (n > 9) return 0;\n  return 4;\n}}\n"
    load = (
        'const { fee } = require("./fee");' if suffix == "js" else f'import {{ fee }} from "./fee.{suffix}";'
    )
    case = f'{header}\n{load}\ntest("fee", () => {{ if (fee(9) + fee(10) !== 5) throw Error("no") }});\n'
    untested = "function tangle(a, b) {\n  if (a && b) return 1;\n  return a ? 2 : 3;\n}\n"
    return Sample(
        "npm",
        {"package.json": json.dumps(package)},
        f"fee.{suffix}",
        code,
        f"fee.test.{suffix}",
        case,
        untested,
    )


PYTEST_CASE = "from shop.fee import fee\n\n\ndef test_fee():\n    assert fee(9) + fee(10) == 5\n"
UNITTEST_CASE = """import unittest
from shop.fee import fee
class Fee(unittest.TestCase):
    def test_fee(self): self.assertEqual(fee(9) + fee(10), 5)
"""
PYTEST = python(
    {"pyproject.toml": "[tool.ruff.lint]\nselect = ['F']\n", "src/shop/__init__.py": ""},
    "src/",
    "tests/test_fee.py",
    PYTEST_CASE,
)
UNITTEST = python({"shop/__init__.py": "", ".gitignore": ".venv\n"}, "", "tests/test_fee.py", UNITTEST_CASE)
GO = Sample(
    "go",
    GO_MOD | {"main.go": "package main\n\nfunc main() {}\n"},
    "fee/fee.go",
    "package fee\n\nfunc Fee(n int) int {\n\tif n > 9 {\n\t\treturn 0\n\t}\n\treturn 4\n}\n",
    "fee/fee_test.go",
    'package fee\n\nimport "testing"\n\nfunc TestFee(t *testing.T) {\n'
    "\tif Fee(9)+Fee(10) != 5 {\n\t\tt.Fail()\n\t}\n}\n",
    "\nfunc tangle(a, b bool) int {\n\tif a && b || a {\n\t\treturn 1\n\t}\n\treturn 2\n}\n",
)
SAMPLES = {
    "pytest": PYTEST,
    "unittest": UNITTEST,
    "go": GO,
    "node": script("mjs", "node --test", 'import test from "node:test";'),
    "jest": script("js", "jest", "", jest="29"),
    "vitest": script("ts", "vitest", 'import { test } from "vitest";', vitest="2"),
}


def run_detected(rig, *names):
    # The detected set-up runs once, and each checkout gets a copy of what it installed.
    install = detect(rig.root).setup
    if install and not (rig.root / "node_modules").exists():
        subprocess.run(install, shell=True, cwd=rig.root, check=True, timeout=600)
    rig.configure(setup=install and 'cp -RP "$FORGE_ROOT/node_modules" .', crap={"max": 6})
    return rig.run(*names or [*rig.found.checks, "crap", "red-green"])


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("name", SAMPLES)
def test_detected_settings_pass_good_work_and_fail_bad_work(tmp_path, monkeypatch, name):
    sample = SAMPLES[name]
    need(sample.tool, monkeypatch)
    rig = DetectedRepo(tmp_path, sample.files | {sample.source: sample.code})
    if sample is UNITTEST:
        bare_venv(rig.root)
    fixed = sample.code.replace("4", "5")
    results = run_detected(rig.change({sample.source: fixed, sample.test: sample.case}))
    assert {"tests", "coverage", "crap", "mutation", "red-green"} <= set(results)
    assert [result for result in results.values() if result.status != "passed"] == []

    results = run_detected(rig.change({sample.source: fixed + sample.untested}), "coverage", "crap")
    assert (results["coverage"].status, results["coverage"].findings[0].file) == ("failed", sample.source)
    assert [(finding.name, finding.value) for finding in results["crap"].findings] == [("tangle", 20)]

    results = run_detected(rig.change({sample.source: sample.code}), "tests", "red-green")
    assert (results["tests"].status, results["tests"].preexisting) == ("failed", False)
    assert ["fee" in finding.name.lower() for finding in results["tests"].findings] == [True]
    assert results["red-green"].summary.startswith("not green")

    results = run_detected(rig.change({sample.test: sample.case.replace("5", "4")}), "red-green")
    assert results["red-green"].summary.startswith("not red")

    if sample is not UNITTEST:
        assert rig.change({sample.test: None}).run("tests")["tests"].summary.startswith("no tests ran")


def test_the_commit_is_tested_and_not_an_editable_install_of_the_checkout(tmp_path):
    files = {".gitignore": ".venv\n", "src/shop/__init__.py": "", "tests/test_fee.py": UNITTEST_CASE}
    rig = DetectedRepo(tmp_path, files | {PYTEST.source: PYTEST.code})
    (bare_venv(rig.root) / "shop.pth").write_text(f"{rig.root}/src\n")
    (rig.root / PYTEST.source).write_text(PYTEST.code.replace("4", "5"))
    assert run_detected(rig, "tests")["tests"].summary.startswith("0 of 1 tests passed")


def test_an_absent_toolchain_is_a_note_and_an_absent_python_tool_is_installed(tmp_path, monkeypatch):
    rig = Rig(tmp_path, GO_MOD | PYTEST.files | {PYTEST.test: PYTEST_CASE, "package.json": "{}"})
    bare_venv(rig.root)
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path))
    found = detect(rig.root)
    assert found.checks["tests"] == {"run": "python -m pytest -q"}
    assert (found.environment["packages"], found.setup) == (["pytest", "ruff"], None)
    for words in ("`go` is not", "`node` is not"):
        assert words in " ".join(found.notes)


def test_a_makefile_serves_any_other_language(tmp_path, monkeypatch):
    need("make", monkeypatch)
    rig = Rig(tmp_path, {"Makefile": "lint := no\ntest:\n\ttrue\n"})
    assert detect(rig.root).checks == {"tests": {"run": "make test"}}


def test_a_mixed_project_runs_every_suite_and_measures_its_main_language(tmp_path, monkeypatch):
    need("go", monkeypatch)
    found = detect(Rig(tmp_path, GO.files | {GO.source: GO.code, PYTEST.test: PYTEST_CASE}).root)
    assert found.checks["tests"]["run"] == "go test -count=1 ./... && python -m pytest -q"
    assert found.checks["coverage"]["paths"] == found.checks["crap"]["paths"] == ["**/*.go"]
    for name, keys in found.checks.items():
        build(name, Table(keys))
