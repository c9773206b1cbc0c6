import pytest

from forge_tui.checks.running.test_output import read_tally

GO_JSON = """{"Action":"output","Output":"=== RUN   TestA\\n"}
{"Action":"output","Output":"--- PASS: TestA (0.00s)\\n"}
{"Action":"output","Output":"ok  \\tshop\\t0.1s\\n"}
{"Action":"pass"}"""


@pytest.mark.parametrize(
    ("output", "summary", "failures"),
    [
        ("\x1b[32m==== 41 passed, 2 warnings in 61.50s (0:01:01) ====\x1b[0m", "41 of 41 tests passed", ()),
        ("FAILED t.py::a[x y] - no\n1 failed, 2 passed in 0.1s", "2 of 3 tests passed", ("t.py::a[x y]",)),
        ("ERROR t.py\n1 error in 0.1s", "0 of 1 tests passed", ("t.py",)),
        ("no tests ran in 0.1s\n3 passed in 0.1s", "3 of 3 tests passed", ()),
        ("Ran 3 tests in 0.0s\n\nOK (skipped=1)", "2 of 2 tests passed, 1 skipped", ()),
        ("ok  \ta\t(cached)\n?   \tb\t[no test files]", "1 package passed", ()),
        ("--- FAIL: TestA (0.00s)\nFAIL\nFAIL\ta\t0.1s", "1 test failed", ("a.TestA",)),
        ("FAIL\ta [build failed]", "1 test failed", ("a",)),
        ("FAILED t.py::a[x - y] - no [1] - z\n1 failed in 0.1s", "0 of 1 tests passed", ("t.py::a[x - y]",)),
        (
            "SUBFAILED(n=1) t.py::A::b - no\n1 failed, 1 passed in 0.1s",
            "1 of 2 tests passed",
            ("t.py::A::b",),
        ),
        (
            "FAIL web a.js (5.1 s)\n  ● adds\nTests:       1 failed, 1 total",
            "0 of 1 tests passed",
            ("a.js › adds",),
        ),
        (
            "Ran 2 tests in 0.0s\n\nOK\nDestroying test database for alias 'default'...",
            "2 of 2 tests passed",
            (),
        ),
        (
            "failures:\n    a::b\n\ntest result: FAILED. 2 passed; 1 failed; 0 ignored;",
            "2 of 3 tests passed",
            ("a::b",),
        ),
        ("  2 passing (4ms)\n  1 pending\n  1 failing", "2 of 3 tests passed, 1 skipped", ()),
        ("=== RUN   TestA\nhi--- PASS: TestA (0.00s)\nok  \ta\t0.1s", "1 of 1 tests passed", ()),
        ("  ✔ adds\n  ─\n\n  21 tests passed\n  1 test skipped\n", "21 of 21 tests passed, 1 skipped", ()),
        ("  ✔ adds\n  ✘ [fail]: sums up\n  ─\n\n  1 test failed\n", "1 of 2 tests passed", ("sums up",)),
        ("  ─\n\n  1 test passed\n  1 uncaught exception\n", "1 of 2 tests passed", ()),
        (GO_JSON, "1 of 1 tests passed", ()),
        ("not ok 1 - adds\n# tests 2\n# pass 1\n# fail 1", "1 of 2 tests passed", ("adds",)),
        ("✖ adds (1.2ms)\nℹ tests 2\nℹ pass 1\nℹ fail 1\n✖ adds (1.2ms)", "1 of 2 tests passed", ("adds",)),
        (
            "FAIL ./a.js\n  ● adds\nTests:       1 failed, 1 passed, 2 total",
            "1 of 2 tests passed",
            ("./a.js › adds",),
        ),
        ("PASS a.js\n  ● Cannot log now\nTests:       1 passed, 1 total", "1 of 1 tests passed", ()),
        (" FAIL  a.ts > adds\n      Tests  1 failed | 3 passed (4)", "3 of 4 tests passed", ("a.ts > adds",)),
    ],
)
def test_counts_and_failing_names_are_read(output, summary, failures):
    tally = read_tally(output)
    assert (str(tally), tally.failures, tally.nothing_ran) == (summary, failures, False)


@pytest.mark.parametrize(
    "output",
    [
        "2 skipped in 0.01s",
        "== 3 deselected in 0.01s ==",
        "Ran 0 tests in 0.000s\n\nNO TESTS RAN",
        "?   \tshop\t[no test files]",
        "ok  \tshop\t0.1s [no tests to run]",
        "\tshop\t\tcoverage: 0.0% of statements",
        "=== RUN   TestA\n--- PASS: TestA (0.00s)\n    --- SKIP: TestA/b (0.00s)\nok  \ta\t0.1s",
        "test result: ok. 0 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.00s",
        "Found 0 test(s).\nSystem check identified no issues (0 silenced).",
        "# tests 0\n# pass 0",
        "ok 1 - /a/empty.test.js\n# tests 1\n# pass 1",
        "No tests found, exiting with code 0",
        "No test files found, exiting with code 0",
    ],
)
def test_a_run_without_tests_is_recognised(output):
    assert read_tally(output).nothing_ran


@pytest.mark.parametrize("output", ["", "All checks passed!", "Found 2 errors in 1 file", "ok"])
def test_other_tools_have_no_tally(output):
    assert read_tally(output) is None
