import pytest

from tests.unit.checks.rig import Rig, places

# Complexity 19, in 25 statements.
TANGLE = "def price(n):\n" + "".join(f"    if n == {n}: n += 1\n" for n in range(18)) + "    n += 1\n" * 7


def measure(rig, path, hits, **keys):
    records = "".join(f"DA:{line},{int(hit)}\n" for line, hit in hits.items())
    (rig.folder / "prepared").write_text(f"SF:{path}\n{records}end_of_record\n")
    return rig.check("crap", coverage={"run": f"cp {rig.folder}/prepared out", "report": "out"}, **keys)


@pytest.mark.parametrize(("covered", "value"), [(0, 380), (9, 113.6), (25, 19)])
def test_complexity_19_has_its_known_scores(tmp_path, covered, value):
    hits = {line: line <= covered + 1 for line in range(1, 27)}
    result = measure(Rig(tmp_path, {"a.py": TANGLE}), "a.py", hits, max=6)
    assert (result.status, places(result)) == ("failed", [("a.py", 1, "price")])
    assert (result.findings[0].value, result.figure, result.limit) == (value, value, 6)


def test_a_score_at_the_limit_passes(tmp_path):
    result = measure(Rig(tmp_path, {"a.py": TANGLE}), "a.py", dict.fromkeys(range(1, 27), 1), max=19)
    assert (result.status, result.summary) == ("passed", "CRAP max 19 (limit 19), 1 function")


def test_an_old_function_is_judged_only_once_the_task_touches_it(tmp_path):
    added = TANGLE + "\n\ndef tax():\n    return 1\n"
    rig = Rig(tmp_path, {"a.py": TANGLE}).change({"a.py": added})
    assert measure(rig, "a.py", {2: 0, 29: 1, 30: 1}, max=6).figure == 1
    rig.change({"a.py": added.replace("    if n == 4: n += 1\n", "")})
    assert places(measure(rig, "a.py", {2: 0}, max=6)) == [("a.py", 1, "price")]


def test_a_line_belongs_to_its_innermost_function(tmp_path):
    code = "def outer(a):\n    def inner():\n        return 1 if a else 2\n    return inner if a else None\n"
    result = measure(Rig(tmp_path, {"a.py": code}), "a.py", {1: 1, 2: 1, 3: 0, 4: 1}, max=1)
    assert [(finding.line, finding.value) for finding in result.findings] == [(2, 6), (1, 2)]


@pytest.mark.parametrize("comment", ["# lizard forgives", "# GENERATED CODE"])
def test_no_comment_hides_a_function(tmp_path, comment):
    code = TANGLE.replace(":\n", f":  {comment}\n", 1)
    assert measure(Rig(tmp_path, {"a.py": code}), "a.py", {1: 1, 2: 0}).figure == 380


@pytest.mark.parametrize(("hit", "status"), [(1, "passed"), (0, "failed")])
def test_typescript_is_measured(tmp_path, hit, status):
    code = (
        "export const sign = <T,>(n: number): number => {\n  if (n > 0) return 1;\n  return n ? -1 : 0;\n};\n"
    )
    result = measure(Rig(tmp_path, {"a.mts": code}), "a.mts", {1: 1, 2: hit, 3: hit, 4: 1}, max=6)
    assert (result.status, result.figure) == (status, 3 if hit else 12)


def test_a_plain_pytest_cov_command_works(tmp_path):
    test = "from shop import price\n\ndef test_price():\n    assert price(99) is None\n"
    rig = Rig(tmp_path, {"shop.py": TANGLE, "test_shop.py": test})
    toml = """[checks.crap]
max = 6
coverage = { run = "pytest -q --cov --cov-report=lcov", report = "coverage.lcov" }"""
    [result] = rig.run(["crap"], toml)
    assert (places(result), result.figure) == ([("shop.py", 1, "price")], 19)
