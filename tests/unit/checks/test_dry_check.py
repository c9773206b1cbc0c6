import shutil
import sys

import pytest

from forge_tui.checks.dry import find_jscpd
from tests.unit.checks.rig import Rig

pytestmark = pytest.mark.skipif(not find_jscpd(), reason="jscpd is not installed")

STEPS = [f"total = total * {n + 2} + rate - fee({n}, rate)" for n in range(8)]
PYTHON = "def price(total, rate):\n" + "".join(f"    {step}\n" for step in STEPS) + "    return total\n"
BRACES = "{\n" + "".join(f"\t{step}\n" for step in STEPS) + "\treturn total\n}\n"
SAMPLES = {
    "py": (PYTHON, "def tax(n):\n    return n * 2\n"),
    "go": (f"package a\nfunc price(total, rate int) int {BRACES}", "package a\nfunc tax() {}\n"),
    "js": (f"function price(total, rate) {BRACES}", "const tax = 2\n"),
    "ts": (f"function price(total: number, rate: number) {BRACES}", "const tax: number = 2\n"),
}


@pytest.mark.parametrize("suffix", SAMPLES)
def test_fresh_code_passes_and_a_renamed_copy_fails(tmp_path, suffix):
    original, fresh = SAMPLES[suffix]
    rig = Rig(tmp_path, {f"z.{suffix}": original}).change({f"b.{suffix}": fresh})
    assert rig.check("dry").status == "passed"
    result = rig.change({f"a.{suffix}": original.replace("total", "amount")}).check("dry")
    [finding] = result.findings
    assert (result.status, finding.file) == ("failed", f"a.{suffix}")
    assert finding.name.startswith(f"repeats z.{suffix}:")


def test_an_old_clone_counts_only_without_a_base(tmp_path):
    rig = Rig(tmp_path, {"a.py": PYTHON, "b.py": PYTHON})
    assert rig.check("dry").figure == 50
    edited = PYTHON.replace("* 4", "* 40")
    assert rig.change({"a.py": edited, "b.py": edited}).check("dry").status == "passed"


def test_the_commit_cannot_switch_jscpd_off(tmp_path):
    hidden = f"# jscpd:ignore-start\n{PYTHON}# jscpd:ignore-end\n"
    rig = Rig(tmp_path, {"a.py": PYTHON}).change({"b.py": hidden, ".jscpd.json": '{"ignore": ["**"]}'})
    assert rig.check("dry").status == "failed"


def test_without_jscpd_the_error_says_how_to_install_it(tmp_path, monkeypatch):
    rig = Rig(tmp_path, {"a.py": PYTHON})
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    monkeypatch.setenv("PATH", str(tmp_path))
    result = rig.check("dry")
    assert (result.status, "pip install 'jscpd" in result.summary) == ("error", True)
