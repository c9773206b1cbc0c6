"""Lists every screen and panel of the cockpit, each with the way to it."""

from dataclasses import dataclass

from tests.cockpit.every_key.driver import RELEASE


@dataclass(frozen=True)
class Place:
    screen: str
    """The name of the screen's class."""
    way: tuple[str, ...] = ()
    """From the home screen: keys, and text to paste, which has a space in it."""
    focus: str = ""
    """The name of the focused widget's class, if it has keys of its own."""
    screen_keys: bool = True
    """False where another place on the same screen presses the screen's keys."""


def _panel(name, *way):
    return Place("HomeScreen", way, name, screen_keys=False)


_GATE = ("ctrl+p", "refunds gate", "enter")
_GOAL = ("ctrl+p", "returns gate", "enter")
_TASK = ("ctrl+p", "refunds task", "enter")
_EDITOR = ("E", "enter")

HOME = (
    _panel("RolePane", "2", "enter"),  # First, while no key has yet restarted a role.
    Place("HomeScreen", ("1",), "RoleList"),
    _panel("Panes", "1", "z"),
    _panel("NeedsList", "tab", "G"),
    _panel("TaskList", "tab", "tab", "G"),
)
TABS = (
    _panel("AuditLog", "l", "G"),
    _panel("Board", "b", "G"),
    _panel("MailList", "M", "G"),
    _panel("CheckList", "c", "G"),
    _panel("CostTable", "dollar_sign", "G"),
)
REVIEW = (
    Place("GateScreen", (*_GATE, "d"), "Index"),
    Place("TaskScreen", _TASK),
    Place("LogScreen", (*_GATE, "l")),
    Place("CommentBox", (*_GATE, "d", "m")),
    Place("PartEditor", (*_GOAL, "down", "e")),
)
DIALOGS = (
    Place("CheckLog", ("exclamation_mark",)),
    Place("NewTask", ("n",)),
    Place("Prompt", ("m",)),
    Place("Confirm", ("D",)),
    Place("Reader", ("w",)),
    Place("Help", ("question_mark",)),
    Place("Picker", ("T",)),
    Place("FilterBox", ("tab", "tab", "G", "slash")),
    Place("Scrollback", ("H",)),
    Place("Leaving", ("q",)),
)
LIBRARY = (
    Place("MemoryScreen", ("K", "G"), "Choices"),
    Place("NoticesScreen", ("N", "G"), "Choices"),
    Place("PackScreen", ("E",), "Choices"),
    Place("Editor", _EDITOR, "Choices"),
    Place("Choose", (*_EDITOR, "n"), "Choices"),
    Place("LongPrompt", (*_EDITOR, "v")),
    Place("ForgeScreen", ("F",)),
    Place("NewProject", ("F", "n")),
    Place("ProjectTask", ("F", "ctrl+n")),
)
FIRST_RUN = (
    Place("SetupScreen", ("enter",), "Choices"),
    Place("TrialScreen", ("enter", "enter", "y")),
    Place("TrustScreen"),
)
"""Their ways begin at the start of the program, in a repository that is new to it."""

GROUPS = {"home": HOME, "tabs": TABS, "review": REVIEW, "dialogs": DIALOGS, "library": LIBRARY}


def go_home(driver, day):
    """Backs out of everything, and starts the cockpit again if it has quit."""
    for _ in range(30):
        if not driver.screens:
            day.open_in(driver)
        if driver.focus == "RolePane":
            driver.press(RELEASE, compare=False)
        elif driver.screens == ["HomeScreen"] and driver.focus == "RoleList":
            return
        elif driver.screens == ["TrustScreen"] or asks_to_discard(driver):
            driver.press("y", compare=False)
        else:
            driver.press("escape", compare=False)
    raise AssertionError(f"There is no way home.\n{driver.story()}")


def asks_to_discard(driver):
    return len(driver.screens) > 2 and driver.screens[-1] == "Confirm" and "Discard" in driver.text()


def follow(driver, place):
    for step in place.way:
        driver.paste(step, compare=False) if " " in step else driver.press(step, compare=False)


def reach(driver, place):
    follow(driver, place)
    assert is_at(driver, place), f"{place} was not reached: the focus is on {driver.focus}.\n{driver.story()}"


def is_at(driver, place):
    return driver.screens[-1:] == [place.screen] and place.focus in ("", driver.focus)
