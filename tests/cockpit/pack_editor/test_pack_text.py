import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forge_tui.commands import pack_text

LAYOUTS = [
    '# top\nformat = 1\n\n# a\n[[stages]]\nrole = "a" # in a\n# b\n[[stages]]\nrole = "b"',
    '[[stages]]\nrole = "a"\n[checks.t]\nrun = """\n[[stages]]\n# x"""\n[[stages]]\nrole = "b"\n',
    'stages = [{ role = "a" }, { role = "b" }]\nchecks = { t = { run = "x" } }\n',
    'checks.t.run = "x"\nstages = [\n  { role = "a" },\n  { role = "b" },\n]\n',
    '[checks]\nt = { run = "x" }\nu.run = "y"\n\n[[stages]]\nrole = "a"\n\n[[stages]]\nrole = "b"\n',
    '[checks.t.coverage]\nrun = "x"\n[[stages]]\nrole = "a"\n[[stages]]\nrole = "b"\n',
]
PATHS = [("version",), ("stages", 0, "model"), ("stages", 1, "owns"), ("checks", "t", "run")]
PATHS += [("checks", "t", "coverage"), ("checks", "u", "run"), ("checks", "new", "max")]
VALUES = st.one_of(st.integers(0, 9), st.text('ab"\n#[\\é'), st.just(["a"]), st.just({"run": "z"}))


@pytest.mark.parametrize("text", LAYOUTS)
@settings(max_examples=30)
@given(changes=st.lists(st.tuples(st.sampled_from(PATHS), VALUES), max_size=3))
def test_setting_keys_changes_those_keys_and_nothing_else(text, changes):
    expected = tomllib.loads(text)
    for path, value in changes:
        text, table = pack_text.put(text, path, value), expected
        for part in path[:-1]:
            table = table[part] if isinstance(part, int) else table.setdefault(part, {})
        table[path[-1]] = value
    assert tomllib.loads(text) == expected


@pytest.mark.parametrize("text", LAYOUTS)
def test_stages_and_checks_are_reshaped_in_any_layout(text):
    changed = pack_text.drop_stage(
        pack_text.move_stage(pack_text.insert_stage(text, 2, {"gate": "c"}), 0, 2), 0
    )
    assert tomllib.loads(changed) == tomllib.loads(text) | {"stages": [{"gate": "c"}, {"role": "a"}]}
    assert "t" not in tomllib.loads(pack_text.put(text, ("checks", "t"), None)).get("checks", {})
