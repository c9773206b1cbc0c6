import pytest

from forge_tui.checks.mutation.examples import changed, examples

FEATURE = """Feature: Doubling
  Scenario Outline: A number is doubled
    When I double <number>
    Then I get <double>

    Examples:
      | number | double |
      | 2      | 4      |
"""
UNCHECKED = (
    FEATURE.partition("\n")[2].replace("A number", "Another number").replace("| 2 ", "| 3 ").replace("4", "6")
)
ROWS = "import re\nrows = re.findall(r'\\| (\\d+) +\\| (\\d+)', open('features/a.feature').read())\n"
RUN = "python -S accept.py"
NODE = """const text = require("fs").readFileSync("features/a.feature", "utf8");
const [, a, b] = /\\| (\\d+) +\\| (\\d+)/.exec(text);
require("node:test")("doubles", () => require("assert").ok(%s));
"""
GO = """package a
import ("os"; "regexp"; "testing")
func TestIt(t *testing.T) {
	text, _ := os.ReadFile("features/a.feature")
	row := regexp.MustCompile(`\\| (\\d) +\\| (\\d)`).FindSubmatch(text)
	if a, b := row[1][0]-'0', row[2][0]-'0'; !(%s) { t.Fatal(a, b) }
}
"""
SLOW = pytest.mark.slow
RUNNERS = {
    "python": (RUN, "accept.py", ROWS + "a, b = map(int, rows[0])\nassert %s\n"),
    "node": ("node --test", "a.test.js", NODE),
    "go": ("go test ./...", "a_test.go", GO),
}


@pytest.mark.parametrize(
    "runner", ["python", pytest.param("node", marks=SLOW), pytest.param("go", marks=SLOW)]
)
def test_steps_must_notice_every_changed_example_value(project, request, runner):
    if runner != "python":
        request.getfixturevalue(runner)
    run, path, steps = RUNNERS[runner]
    project.commit({"features/a.feature": FEATURE, "go.mod": "module a\ngo 1.19\n", path: steps % "2*a == b"})
    result = project.check("gherkin-mutation", run=run)
    assert (result.status, result.figure) == ("passed", 100)
    project.commit({path: steps % "a == 2"})
    result = project.check("gherkin-mutation", run=run)
    [finding] = result.findings
    assert (result.status, finding.file, finding.line, finding.name) == (
        "failed",
        "features/a.feature",
        8,
        "<double>",
    )
    assert finding.detail.endswith("+      | 2      | 5      |")


def test_only_changed_scenarios_are_judged(project):
    steps = ROWS + "assert rows[0] == ('2', '4')"
    base = project.commit({"features/a.feature": FEATURE + UNCHECKED, "accept.py": steps})
    project.commit({"features/a.feature": FEATURE.replace("I get", "I have") + UNCHECKED})
    assert project.check("gherkin-mutation", base, run=RUN).figure == 100
    assert project.check("gherkin-mutation", run=RUN).figure == 50


@pytest.mark.parametrize(
    ("feature", "run", "status", "reason"),
    [
        (FEATURE, "false", "error", "fail before any mutation"),
        (FEATURE, "true", "error", "no test reads it"),
        (FEATURE + "      | 1 |\n", "true", "error", "does not parse"),
        ("Feature: F\n  Scenario: S\n    Given 1\n", "true", "skipped", "no scenario has example values"),
        (FEATURE.replace("    Examples", "    @no-mutate\n    Examples"), "true", "skipped", "2 tagged"),
    ],
)
def test_a_run_that_measured_nothing_does_not_pass(project, feature, run, status, reason):
    project.commit({"features/a.feature": feature})
    result = project.check("gherkin-mutation", run=run, min=0)
    assert (result.status, reason in result.summary) == (status, True)


def test_cells_with_accents_escapes_or_nothing_are_replaced_whole():
    text = "\ufeffFeature: É\r\nRule: R\r\nScenario: S\r\nExamples:\r\n|a|b|c|\r\n    | é\\|1 |  | né |\r\n"
    rows = [one.mutant.mutated.decode().splitlines()[-1].strip() for one in examples("a", text.encode())]
    assert rows == ["| é\\|2 |  | né |", "| é\\|1 |  x| né |", "| é\\|1 |  | xé |"]


@pytest.mark.parametrize(
    ("value", "other"),
    [
        ("$9.50", "$10.50"),
        ("007", "008"),
        ("2024-01-31", "2024-02-01"),
        ("True", "False"),
        ("no", "yes"),
        ('"Gold"', '"Xold"'),
        ("x", "y"),
    ],
)
def test_a_changed_value_keeps_its_shape(value, other):
    assert changed(value) == other
