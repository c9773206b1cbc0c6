"""Every key of the action table, and then keys at random, in the installed cockpit in a real tmux.

After each key the cockpit must be running or have quit without an error, and the terminal must show what
a full repaint shows, colours included.
"""

import functools
import importlib
import pkgutil
import random

import pytest
from textual.screen import Screen

from forge_tui import cockpit
from forge_tui.cockpit.actions.action import NO_KEY, key_label
from forge_tui.cockpit.actions.common import EVERYWHERE
from forge_tui.cockpit.actions.table import SCOPES
from forge_tui.cockpit.base import Keyed
from tests.cockpit.every_key.long_day import LongDay
from tests.cockpit.every_key.places import FIRST_RUN, GROUPS, follow, go_home, is_at, reach
from tests.support import repos

PLACES = [place for group in GROUPS.values() for place in group]
long = pytest.mark.timeout(900)


@functools.cache
def classes():
    """The cockpit's screens and widgets that have keys, by name."""
    modules = pkgutil.walk_packages(cockpit.__path__, f"{cockpit.__name__}.")
    found = (each for module in modules for each in vars(importlib.import_module(module.name)).values())
    return {it.__name__: it for it in found if isinstance(it, type) and issubclass(it, Keyed) and it.scopes}


def scopes_at(place):
    names = (place.focus, place.screen if place.screen_keys else "")
    return [scope for name in names if name for scope in classes()[name].scopes]


def keys_of(scopes):
    keys = (key for scope in scopes for action in scope.actions for key in action.keys.split(","))
    return [key for key in dict.fromkeys(keys) if key != NO_KEY]


def test_every_action_and_every_screen_has_a_place():
    everywhere = (*PLACES, *FIRST_RUN)
    assert {scope.name for place in everywhere for scope in scopes_at(place)} == {it.name for it in SCOPES}
    bases = {base for kind in classes().values() for base in kind.__mro__[1:]}
    screens = {name for name, kind in classes().items() if issubclass(kind, Screen) and kind not in bases}
    assert screens <= {place.screen for place in everywhere}, "add the new screen to places.py"


@long
@pytest.mark.slow
@pytest.mark.parametrize("group", GROUPS)
def test_every_key_of_every_screen(driver, swarm, group):
    """The daemon runs elsewhere, so the cockpit has imported no more than it needs for its first screen."""
    day = LongDay(swarm)
    swarm.start()
    for place in GROUPS[group]:
        arrived = None
        for key in keys_of(scopes_at(place)):
            if arrived and driver.screens[:-1] == arrived:
                driver.press("escape")
            if driver.screens != arrived or not is_at(driver, place):
                go_home(driver, day)
                reach(driver, place)
                arrived = driver.screens
            driver.press(key)


@long
@pytest.mark.slow
@pytest.mark.parametrize("place", FIRST_RUN, ids=lambda place: place.screen)
def test_every_key_of_the_first_run(driver, tmp_path, place):
    files = {"Makefile": "test:\n\tfalse\n"}
    if place.screen == "TrustScreen":
        files["forge.toml"] = 'format = 1\npack = "solo"\nagent = "claude"\n[checks.tests]\nrun = "true"\n'
    for number, key in enumerate(keys_of(scopes_at(place))):
        if driver.screens[-2:-1] == [place.screen]:
            driver.press("escape")
        if not is_at(driver, place):
            driver.start(repos.new_repo(tmp_path / f"new-{number}", files))
            reach(driver, place)
        driver.press(key)


@long
@pytest.mark.slow
@pytest.mark.parametrize(("driver", "seed"), [((80, 24), 1), ((140, 40), 2)], indirect=["driver"], ids=str)
def test_a_random_walk(driver, swarm, seed):
    """It sets out from a random place every few steps. A text box gets a fixed word, never a path."""
    day, dice = LongDay(swarm), random.Random(seed)
    for step in range(90):
        if not driver.screens or step % 10 == 0:
            go_home(driver, day)
            follow(driver, dice.choice(PLACES))
        owners = (classes().get(name) for name in (driver.focus, driver.screens[-1]))
        scopes = [scope for owner in owners if owner for scope in owner.scopes]
        # The keys that work everywhere would otherwise bury the walk under help and palettes.
        key = dice.choice(keys_of(it for it in scopes if it is not EVERYWHERE or dice.random() < 0.2))
        if driver.takes_text and len(key_label(key)) == 1:
            driver.paste("tea")
        else:
            driver.press(key)
