import importlib
import json
import pkgutil
from collections import Counter

import pytest
from textual.dom import DOMNode

from forge_tui import cockpit
from forge_tui.cockpit.actions import home, table
from forge_tui.cockpit.actions.action import Action, Scope, key_label
from forge_tui.cockpit.actions.meanings import MEANINGS, breaches
from forge_tui.cockpit.actions.released import RELEASED
from forge_tui.cockpit.base import Keyed
from forge_tui.config.table import Table
from forge_tui.errors import ConfigError
from tests.cockpit.key_reference import PAGE


def keymap(text):
    return table.keymap(Table.parse(f"[keys]\n{text}", "config.toml"))


def descendants(kind):
    return {each for child in kind.__subclasses__() for each in (child, *descendants(child))}


def test_the_key_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == table.reference(), "Run python -m tests.cockpit.key_reference"


def test_every_scope_in_use_is_in_the_table_and_every_row_has_code():
    for module in pkgutil.walk_packages(cockpit.__path__, f"{cockpit.__name__}."):
        importlib.import_module(module.name)
    owners = [kind for kind in descendants(Keyed) if issubclass(kind, DOMNode)]
    assert {scope for kind in owners for scope in kind.scopes} == set(table.SCOPES)
    assert len({scope.name for scope in table.SCOPES}) == len(table.SCOPES)
    for scope in table.SCOPES:
        for action in scope.actions:
            having = (kind for kind in owners if scope in kind.scopes)
            assert any(hasattr(kind, f"action_{action.name}") for kind in having), scope.id_of(action)


def test_no_two_keys_of_the_home_screen_clash():
    names = tuple(f"{scope.name}." for scope in home.SCOPES)
    assert [clash for clash in table.clashes({}) if clash[1].startswith(names)] == []


def test_keys_are_written_as_a_person_would():
    text = 'home.new_task = "+"\n"role.kill" = ["X", "Ctrl+K"]\npane.release = "ctrl+\\\\"\nhome.zoom = "F2"'
    assert keymap(text) == {
        "home.new_task": "plus",
        "role.kill": "X,ctrl+k",
        "pane.release": "ctrl+backslash",
        "home.zoom": "f2",
    }


def test_two_keys_may_swap():
    assert keymap('home.zoom = "l"\nhome.log = "z"') == {"home.zoom": "l", "home.log": "z"}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('home.zom = "Z"', 'there is no action "home.zom". Did you mean "home.zoom"?'),
        ('home.zoom = "x"', '"x" would be both role.kill and home.zoom'),
        ('audit.search = "n"', '"n" would be both audit.search and home.new_task'),
        ('home.zoom = "hyper+z"', '"hyper+z" is not a key'),
        ('home.zoom = "zoom"', '"zoom" is not a key'),
        ('home.zoom = ""', '"" is not a key'),
        ("home.zoom = 3", "must be text"),
        ('role.select = "0"', "cannot be remapped"),
    ],
)
def test_a_bad_remapping_names_its_line(text, problem):
    with pytest.raises(ConfigError) as caught:
        keymap(text)
    assert str(caught.value).startswith("config.toml:2: ")
    assert problem in str(caught.value)


def test_a_key_that_was_free_in_the_first_release_stays_the_users():
    assert keymap('home.zoom = ["U", ">"]') == {
        "home.zoom": "U,greater_than_sign",
        "task.revert": "unbound",
        "role.add_seat": "unbound",
    }


def test_every_action_is_on_a_key_that_means_what_it_does():
    assert breaches(table.SCOPES) == []
    assert breaches([Scope("shop", "Shop", (Action("export", "x", "export", "Export."),))]) == [
        "shop.export is on x"
    ]


def test_a_key_has_one_meaning():
    uses = Counter((key, each.only) for each in MEANINGS for key in each.keys.split(","))
    assert [key for key, times in uses.items() if times > 1] == []


def test_every_action_of_the_first_release_can_still_be_remapped():
    assert [identity for identity in RELEASED if identity not in table.ROWS] == []


def test_a_key_that_has_moved_or_is_new_gives_way_to_the_users():
    assert keymap('home.zoom = ["I", "/"]\naudit.search = "f3"')["needs.read"] == "unbound"
    assert keymap('task.edit = "/"')["filter.search"] == "unbound"
    assert keymap('editor.save = "D"') == {"editor.save": "D", "editor.remove": "delete"}


def test_a_user_can_have_all_the_first_releases_keys_back():
    old = {name: keys for name, keys in RELEASED.items() if not table.ROWS[name].numbered}
    found = keymap("\n".join(f"{name} = {json.dumps(keys)}" for name, keys in old.items()))
    assert {name: [key_label(key) for key in found[name].split(",")] for name in old} == old
