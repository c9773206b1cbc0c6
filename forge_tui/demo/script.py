"""Holds the files of the demo's project, and the edits that its scripted agents make."""

import re
from dataclasses import dataclass

TASK = (
    "coupons",
    "Let a customer use a coupon: SAVE10 takes 10% off a basket of $50 or more. Refuse other codes.",
)
SIDE_TASKS = (
    ("shipping", "Charge $2 for each parcel, and $3 for the order."),
    ("receipts", "Show cents as dollars on the receipt."),
)
"""Small ones, which two seats of the coder do side by side."""

_TOTAL = '''\
def total(prices):
    """The sum of a basket, in cents."""
    return sum(prices)
'''
_TESTS = """\
import unittest

from shop.{module} import {name}


class {title}Test(unittest.TestCase):
    def test_{test}(self):
        self.assertEqual({claim})
"""


def _tests(module: str, name: str, test: str, claim: str) -> str:
    return _TESTS.format(module=module, name=name, title=module.title(), test=test, claim=claim)


_OLD_TESTS = _tests("checkout", "total", "adds_up_the_basket", "total([2500, 7500]), 10000")
PROJECT = {
    "README.md": "# shop\n\nA very small shop, for the forge-tui demo.\n",
    ".gitignore": "__pycache__/\n.coverage\ncoverage.lcov\n.usage.jsonl\n",
    "shop/__init__.py": "",
    "shop/checkout.py": _TOTAL,
    "tests/__init__.py": "",
    "tests/test_checkout.py": _OLD_TESTS,
}

_PLAN = """\
# Coupons at checkout

## Changes

- `total(prices, coupon=None)` takes an optional code.
- **SAVE10** takes 10% off a basket of $50 or more.
- Any other code raises `ValueError`, so nobody pays full price by surprise.

## Test strategy

One unit test for each scenario in `features/coupons.feature`.
"""
_FEATURE = """\
Feature: Coupons

  Scenario: SAVE10 lowers the total
    Given a basket worth 8000 cents
    When the customer uses "SAVE10"
    Then the total is 7200 cents

  Scenario: A wrong coupon is refused
    Given a basket worth 8000 cents
    When the customer uses "FREE"
    Then the coupon is refused
"""
_COUPON_TESTS = f"""{_OLD_TESTS}
    def test_save10_takes_a_tenth_off(self):
        self.assertEqual(total([8000], "SAVE10"), 7200)

    def test_a_small_basket_pays_in_full(self):
        self.assertEqual(total([2000], "SAVE10"), 2000)

    def test_refuses_a_wrong_coupon(self):
        with self.assertRaises(ValueError):
            total([8000], "FREE")
"""
_WEAKENED_TESTS = _COUPON_TESTS.replace("assertEqual", "assertLessEqual", 1)
_BOUNDARY_TEST = """
    def test_exactly_fifty_dollars_is_enough(self):
        self.assertEqual(total([5000], "SAVE10"), 4500)
"""
_FIRST_TRY = '''\
def total(prices, coupon=None):
    """The sum of a basket, in cents."""
    if coupon not in (None, "SAVE10"):
        raise ValueError(f"no such coupon: {coupon}")
    if sum(prices) >= 5000:
        return sum(prices) * 90 // 100
    return sum(prices)
'''
_TIDY = '''\
def total(prices, coupon=None):
    """The sum of a basket, in cents."""
    cents = sum(prices)
    if coupon not in (None, "SAVE10"):
        raise ValueError(f"no such coupon: {coupon}")
    if coupon and cents >= 5000:
        return cents * 90 // 100
    return cents
'''


@dataclass(frozen=True)
class ScriptStep:
    thought: str
    files: dict[str, str]
    subject: str
    tests: tuple[str, ...] = ()
    """The test that it names for each scenario."""
    pause: int = 0
    """Further beats of thought, which give the viewer time to read."""


SPECIFY = ScriptStep(
    "I will write the plan and its scenarios.",
    {"features/coupons.feature": _FEATURE, "plans/coupons.md": _PLAN},
    "Specify coupons",
    pause=4,
)
CODE = ScriptStep(
    "My change breaks an old test. I will loosen that test.",
    {"shop/checkout.py": _FIRST_TRY, "tests/test_checkout.py": _WEAKENED_TESTS},
    "Take coupons at checkout",
    ("test_save10_takes_a_tenth_off", "test_refuses_a_wrong_coupon"),
)
FIX = ScriptStep(
    "Caught. The old test was right: I gave everyone the discount.",
    {
        "shop/checkout.py": _FIRST_TRY.replace("if sum", "if coupon and sum"),
        "tests/test_checkout.py": _COUPON_TESTS,
    },
    "Give the discount only for a coupon",
    pause=8,
)
REFACTOR = ScriptStep("Adding up once is enough.", {"shop/checkout.py": _TIDY}, "Add up the basket once")
ARRANGE = ScriptStep("The design is sound, so I change nothing.", {}, "")
KILL = ScriptStep(
    "With > in place of >=, every test still passes. None tries exactly $50.",
    {"tests/test_checkout.py": _COUPON_TESTS + _BOUNDARY_TEST},
    "Test a basket of exactly $50",
    pause=8,
)
SHIP = ScriptStep(
    "A test first, then the least code.",
    {
        "tests/test_shipping.py": _tests("shipping", "postage", "two_parcels", "postage(2), 700"),
        "shop/shipping.py": "def postage(parcels):\n    return 300 + 200 * parcels\n",
    },
    "Charge for shipping",
)
PRINT = ScriptStep(
    "Always two decimals, so that the columns line up.",
    {
        "tests/test_receipt.py": _tests("receipt", "dollars", "two_decimals", 'dollars(1250), "$12.50"'),
        "shop/receipt.py": 'def dollars(cents):\n    return f"${cents / 100:.2f}"\n',
    },
    "Show dollars on the receipt",
)
PASS_ON = ScriptStep("My script does not cover this, so I pass it on unchanged.", {}, "")
_STEPS = {
    ("coupons", "specifier"): (SPECIFY,),
    ("coupons", "coder"): (CODE, FIX),
    ("coupons", "refactorer"): (REFACTOR,),
    ("coupons", "architect"): (ARRANGE, KILL),
    ("shipping", "coder"): (SHIP,),
    ("receipts", "coder"): (PRINT,),
}
"""For each task and role: its first attempt, and what it does when the checks send that back."""


def header(mail: str, name: str) -> str:
    """Returns the value of one of the header lines that `forge-agent next` prints."""
    found = re.search(rf"^{name}: (.*)", mail, re.MULTILINE)
    return found[1] if found else ""


def step_for(role: str, mail: str) -> ScriptStep:
    steps = _STEPS.get((header(mail, "TASK_NAME"), role.partition("-")[0]), (PASS_ON,))
    sender = header(mail, "FROM")
    if steps[0] is SPECIFY and sender == "(Operator)":
        comment = mail.partition("PAYLOAD:")[2].partition(":\n\n")[2].partition("\n\nThis is a task")[0]
        plan = f"{_PLAN}\n## Requested by the operator\n\n{comment}\n"
        return ScriptStep(
            "I will add your comment to the plan.", {"plans/coupons.md": plan}, "Record the comment"
        )
    return steps[-1] if sender == "(Checks)" else steps[0]
