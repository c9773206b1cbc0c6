import pytest

from forge_tui.checks.gherkin_lint import lint
from tests.unit.checks.rig import Rig, places

GOOD = """Feature: Refunds
  When an order is wrong, the buyer wants the money back.

  Scenario: Whole order
    The simplest case.
    Given an order of 10
    Then 10 comes back

  Scenario Outline: Part of an order
    Given an order of <total>
    Then <refund> comes back

    Examples:
      | total | refund |
      | 10    | 5      |
"""


@pytest.mark.parametrize("raw", [GOOD.encode(), GOOD.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_sound_feature_has_no_problem(raw):
    assert lint("a.feature", raw) == (2, [])


@pytest.mark.parametrize(
    ("text", "line", "problem"),
    [
        ("", 1, "has no Feature"),
        ("Feature: Refunds\n", 1, "has no scenario"),
        ("Just prose\n", 1, "expected:"),
        (GOOD.replace("Scenario: Whole", "scenario: Whole"), 4, 'write "Scenario:"'),
        (GOOD.replace("Given an order of 10", "Gvien an order of 10"), 6, 'write "Given"'),
        (GOOD.replace("Given an order of 10", "given an order of 10"), 6, 'write "Given"'),
        (GOOD.replace("Then 10", "Thne 10"), 7, "expected:"),
        (GOOD[: GOOD.index("    Examples")], 9, "has no Examples"),
        (GOOD[: GOOD.index("      | 10")], 13, "have no rows"),
        (GOOD.replace("| 5      |", "|"), 15, "inconsistent cell count"),
        (GOOD.replace("<refund>", "<back>"), 11, "<back> has no column"),
        (GOOD.replace("<refund>", "5"), 14, '"refund" is used by no step'),
        (GOOD.replace("Part of an order", "Whole order"), 9, "a second scenario"),
        (GOOD + "  Scenario: Later\n", 16, "has no steps"),
        (GOOD + "  Rule: Later\n", 16, "has no scenario"),
        ("# language: fr\nFonctionnalité: A\n Scénario: B\n  Qaund x\n  Alors y\n", 4, 'write "Quand"'),
        ("# language: zz\nFeature: A\n", 1, "Language not supported"),
    ],
)
def test_each_mistake_is_found_on_its_line(text, line, problem):
    _, findings = lint("a.feature", text.encode())
    assert any(finding.line == line and problem in finding.name for finding in findings), findings


def test_only_changed_features_are_judged(tmp_path):
    rig = Rig(tmp_path, {"old.feature": ""})
    assert places(rig.check("gherkin")) == [("old.feature", 1, "has no Feature")]
    result = rig.change({"new.feature": GOOD}).check("gherkin")
    assert (result.status, result.summary) == ("passed", "2 scenarios in 1 feature file")


def test_a_stage_can_require_a_feature(tmp_path):
    assert Rig(tmp_path).change({"a.md": "x"}).check("gherkin", required=True).status == "failed"
