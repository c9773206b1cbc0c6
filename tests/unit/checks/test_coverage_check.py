import pytest

from tests.unit.checks.rig import Rig, places

CODE = "def old():\n    return 1\n\n\ndef new():\n    return max(\n        1,\n    )\n"
OLD = CODE[: CODE.index("\n\ndef new")]


def lcov(path="a.py", **hits):
    return f"SF:{path}\n" + "".join(f"DA:{n[1:]},{h}\n" for n, h in hits.items()) + "end_of_record\n"


def measure(rig, report, name="out", **keys):
    """The coverage command here copies a prepared report, with ROOT for the checkout."""
    (rig.folder / "prepared").write_text(report)
    run = f'sed "s#ROOT#$PWD#g" {rig.folder}/prepared > {name}'
    return rig.check("coverage", run=run, report=name, **keys)


def test_with_no_base_everything_is_judged(tmp_path):
    result = measure(Rig(tmp_path, {"a.py": CODE}), lcov(l1=1, l2=0, l5=1, l6=1))
    assert (result.status, result.figure, result.limit) == ("failed", 75, 80)
    assert places(result) == [("a.py", 2, "line 2 not covered")]


def test_with_a_base_old_gaps_do_not_count(tmp_path):
    rig = Rig(tmp_path, {"a.py": OLD}).change({"a.py": CODE})
    result = measure(rig, lcov(l1=1, l2=0, l5=1, l6=1), min=100)
    assert result.status == "passed"
    assert result.summary == "100.0% of 2 changed lines, 75.0% of all lines (min 100%)"


def test_a_changed_line_that_did_not_run_is_marked_although_the_check_passes(tmp_path):
    rig = Rig(tmp_path, {"a.py": OLD}).change({"a.py": CODE})
    result = measure(rig, lcov(l1=1, l2=0, l5=1, l6=0), min_changed=50)
    assert (result.status, result.findings) == ("passed", ())
    assert [(it.kind, it.file, it.first, it.last) for it in result.marks] == [("uncovered", "a.py", 6, 6)]


def test_an_edited_continuation_line_is_judged_by_its_statement(tmp_path):
    rig = Rig(tmp_path, {"a.py": CODE}).change({"a.py": CODE.replace("1,", "2,")})
    result = measure(rig, lcov(l1=1, l2=1, l5=1, l6=0), min=0, min_changed=50)
    assert places(result) == [("a.py", 6, "line 6 not covered")]


@pytest.mark.parametrize(
    ("code", "demanded"),
    [
        ("try:\n    import a\nexcept ImportError:\n    a = None\n", False),
        ("import typing\nif typing.TYPE_CHECKING:\n    import a\n    import b\n", False),
        ("a = 1\nb = 2\n@overload\ndef f(): ...\n", False),
        ("try:\n    import a\nexcept ValueError:\n    a = None\n", True),
        ("def f():\n    try: import a\n    except ImportError:\n        a = None\n", True),
        ("a = 1\ndef f():\n    b: int = 2\n    list[0] = b\n", True),
    ],
)
def test_lines_that_no_test_run_can_reach_count_neither_way(tmp_path, code, demanded):
    rig = Rig(tmp_path, {"old.py": OLD}).change({"a.py": code})
    result = measure(rig, lcov(l1=1, l2=1, l3=0, l4=0))
    assert result.summary.startswith("50.0% of 4 changed" if demanded else "100.0% of 2 changed")


def test_a_new_comment_is_not_code(tmp_path):
    rig = Rig(tmp_path, {"a.py": CODE}).change({"a.py": CODE + "# Why.\n"})
    assert measure(rig, lcov(l1=1, l2=0)).status == "skipped"


def test_a_file_that_no_test_loads_is_uncovered_unless_it_has_no_code(tmp_path):
    inert = {"t.ts": "export interface A { b: 1 }\n", "p/__init__.py": '"""P."""\n', "t.go": "package t\n"}
    rig = Rig(tmp_path, {"a.py": OLD}).change({"b.py": OLD, **inert})
    result = measure(rig, lcov(l1=1, l2=1))
    assert places(result) == [("b.py", 1, "lines 1-2 not in the coverage report")]


XML = """<coverage><sources><source>ROOT/web/src</source></sources><packages><class filename="a.py">
<lines><line number="2" hits="1"/></lines></class></packages></coverage>"""


@pytest.mark.parametrize(
    ("report", "name"),
    [
        (lcov("ROOT/web/src/a.py", l2=1), "out"),
        (lcov("./web/src/a.py", l2=1), "out"),
        (lcov("src/a.py", l2=1), "web/out"),
        (XML, "out"),
    ],
)
def test_report_paths_find_their_files(tmp_path, report, name):
    rig = Rig(tmp_path, {"web/src/a.py": OLD, "lib/src/a.py": OLD})
    assert measure(rig, report, name, paths=["web"]).figure == 100


@pytest.mark.parametrize(
    ("run", "reason"),
    [
        ("true", "did not write out"),
        (": > out", "out is empty"),
        ("git checkout out; false", "command failed"),
        ("git checkout out; echo 'no tests ran in 0.1s'", "no tests ran"),
        ("git show HEAD:out | sed s/a.py/z.py/ > out", "measures no file of this checkout"),
        ('git show HEAD:out | sed "s#a.py#$FORGE_ROOT/a.py#" > out', "editable"),
    ],
)
def test_measuring_nothing_is_an_error_even_with_a_committed_report(tmp_path, run, reason):
    rig = Rig(tmp_path, {"a.py": OLD, "out": lcov(l1=1, l2=1)})
    result = rig.check("coverage", run=run, report="out", min=0)
    assert result.status == "error"
    assert reason in result.summary


def test_a_test_that_fails_on_the_base_too_does_not_void_the_report(tmp_path):
    keys = {"run": "cp prepared out; cat said; false", "report": "out"}
    said = "FAILED t.py::old\n1 failed, 1 passed in 0.1s\n"
    rig = Rig(tmp_path, {"a.py": OLD, "said": said, "prepared": lcov(l5=1, l6=1)}).change({"a.py": CODE})
    assert rig.check("coverage", **keys).status == "passed"
    assert rig.change({"said": said.replace("old", "new")}).check("coverage", **keys).status == "error"


def test_checks_of_one_run_share_one_coverage_run(tmp_path):
    rig = Rig(tmp_path, {"a.py": OLD, "prepared": lcov(l1=1, l2=1)})
    own = f'{{ run = "echo >> {tmp_path}/runs; cp prepared out", report = "out" }}'
    results = rig.run(["coverage", "crap"], f"checks.crap.coverage = {own}")
    assert [result.status for result in results] == ["passed", "passed"]
    assert (tmp_path / "runs").read_text() == "\n"


@pytest.mark.parametrize("name", ["coverage", "crap", "dry", "imports"])
@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("b.py", "x = 1\ndef f(:\n"),
        ("b.py", "x = 1\n    y = 2\n"),
        ("b.go", "package b\nfunc f( {\n"),
        ("b.ts", "let a = 1\nfunction f( {\n"),
    ],
)
def test_a_file_that_does_not_parse_never_passes(tmp_path, name, path, code):
    [result] = Rig(tmp_path, {path: code}).run([name], "checks.coverage = { run = 'true', report = 'out' }")
    assert (result.status, result.summary.split(";")[0]) == ("error", f"{path}:2 does not parse")


def test_a_glob_merges_reports_that_each_start_from_their_package(tmp_path):
    files = {f"{folder}src/a.py": OLD for folder in ("", "packages/x/", "packages/y/")}
    files |= {
        "packages/x/made": lcov("src/a.py", l1=1, l2=1),
        "packages/y/made": lcov("src/a.py", l1=1, l2=0),
    }
    files["packages/z/cov/out"] = lcov("../y/src/a.py", l2=1)
    run = "for p in x y; do mkdir packages/$p/cov; cp packages/$p/made packages/$p/cov/out; done"
    result = Rig(tmp_path, files).check("coverage", run=run, report="**/cov/out", paths=["packages"])
    assert places(result) == [("packages/y/src/a.py", 2, "line 2 not covered")]


TWO_ROOTS = XML.replace("</sources>", "<source>ROOT/lib/src</source></sources>")


@pytest.mark.parametrize(
    "report", [TWO_ROOTS, lcov("src/a.py", l2=1), lcov("src/a.py", l2=1) * 2 + lcov("src/b.py", l2=1)]
)
def test_a_path_with_two_meanings_is_an_error_for_a_task_that_changed_one(tmp_path, report):
    rig = Rig(tmp_path, {"web/src/a.py": OLD, "lib/src/a.py": OLD, "web/src/b.py": OLD})
    assert measure(rig.change({"c.py": "x = 1\n"}), report, min=0).status == "passed"
    result = measure(rig.change({"lib/src/a.py": CODE}), report, min=0)
    assert (result.status, "lib/src/a.py or web/src/a.py" in result.summary) == ("error", True)


def test_the_other_paths_of_a_report_tell_where_it_starts(tmp_path):
    rig = Rig(tmp_path, {"src/a.py": OLD, "web/src/a.py": OLD, "web/src/b.py": OLD})
    assert measure(rig, lcov("src/a.py", l2=1) + lcov("src/b.py", l2=1), paths=["web"]).figure == 100


def test_a_go_path_belongs_to_the_module_that_the_workspace_uses(tmp_path):
    module = {"go.mod": "module example.com/m\n", "a.go": "package m\n\nfunc A() {\n\tb()\n}\n"}
    files = {f"{folder}/{name}": text for folder in ("old", "new") for name, text in module.items()}
    rig = Rig(tmp_path, files | {"go.work": "go 1.19\n\nuse (\n\t./new\n)\n"})
    result = measure(rig, "mode: set\nexample.com/m/a.go:3.10,5.2 1 1\n")
    assert [finding.file for finding in result.findings] == ["old/a.go"]


def test_a_flaky_test_does_not_void_the_report(tmp_path):
    fails_once = f"[ -e {tmp_path}/ran ] || {{ touch {tmp_path}/ran; cat said; exit 1; }}"
    files = {"a.py": OLD, "said": "FAILED t.py::a\n1 failed in 0.1s\n", "prepared": lcov(l1=1, l2=1)}
    result = Rig(tmp_path, files).check("coverage", run=f"{fails_once}; cp prepared out", report="out")
    assert (result.status, result.flaky) == ("passed", ("t.py::a",))
