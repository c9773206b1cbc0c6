"""A generated Python project for the mutation benchmark: pricing rules, with a test of each."""

import random
from pathlib import Path

MODULES, FUNCTIONS = 12, 8

_DOC = """

    Args:
        amount: The price of one item, in cents.
        quantity: How many items were ordered.

    Returns:
        The outcome of this rule for the order.
    """
_SHAPES = (
    '''def {name}(amount, quantity):
    """The price of an order after its volume discount.{doc}"""
    if quantity <= 0:
        return 0
    total = amount * quantity
    if quantity >= {a}:
        total -= total // {b}
    elif amount > {c}:
        total -= {a}
    return total + {b}
''',
    '''def {name}(amount, quantity):
    """The fee for a parcel, by weight and distance.{doc}"""
    fee = {a}
    for step in range(quantity):
        if step % 2 == 0 and amount > {c}:
            fee += {b}
        else:
            fee += 1
    if fee > {c}:
        fee = {c}
    return fee
''',
    '''def {name}(amount, quantity):
    """The loyalty tier and points that an order earns.{doc}"""
    points = amount // {a} + quantity
    tiers = []
    if points > {b}:
        tiers.append("silver")
    if points > {b} * 2 or amount == {c}:
        tiers.append("gold")
    if not tiers:
        return ["none"], 0
    return tiers, points
''',
)


def generate(root):
    """Write the project and return its number of source lines."""
    chance, lines = random.Random(1), 0
    files = {
        "shop/__init__.py": "",
        "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\ntestpaths = ["tests"]\n\n'
        '[tool.mutmut]\nsource_paths = ["shop"]\n',
    }
    for module in range(MODULES):
        functions, tests = [], [f"from shop import rules_{module:02}\n"]
        for number in range(FUNCTIONS):
            name = f"rule_{number}"
            a, b, c = chance.randint(3, 9), chance.randint(4, 12), chance.randint(30, 60)
            functions.append(_SHAPES[number % len(_SHAPES)].format(name=name, doc=_DOC, a=a, b=b, c=c))
            tests.append(_test(f"rules_{module:02}", name, functions[-1], a, c))
        source = files[f"shop/rules_{module:02}.py"] = "\n\n".join(functions)
        files[f"tests/test_rules_{module:02}.py"] = "\n\n".join(tests)
        lines += source.count("\n")
    for name, text in files.items():
        Path(root, name).parent.mkdir(parents=True, exist_ok=True)
        Path(root, name).write_text(text)
    return lines


def _test(module, name, source, a, c):
    defined = {}
    exec(source, defined)
    cases = [(c, 0), (c, 1), (c + 1, a - 1), (c + 1, a), (2, 2), (4 * c, 40)]
    checks = [f"    assert {module}.{name}{case} == {defined[name](*case)!r}\n" for case in cases]
    return f"def test_{name}():\n" + "".join(checks)
