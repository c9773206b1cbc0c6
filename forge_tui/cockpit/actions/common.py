"""Declares the keys that every screen has, and those of the small dialogs."""

from forge_tui.cockpit.actions.action import Action, Scope

EVERYWHERE = Scope(
    "app",
    "Everywhere",
    (
        Action("help", "question_mark,f1", "help", "Show the keys that work here.", footer=True),
        Action(
            "palette", "ctrl+p", "find", "Find a command, task, goal or gate by name.", priority=True, spare=1
        ),
        Action("quit", "ctrl+q", "quit", "Quit, and choose whether the swarm keeps running.", priority=True),
    ),
)
FILTER = Scope(
    "filter",
    "Any list",
    # With priority, so that keys typed straight after it go to the box.
    (Action("search", "slash", "filter", "Show only the rows that hold some text.", True, True),),
)
FILTER_BOX = Scope(
    "filter_box",
    "Typing a filter",
    (
        Action("accept", "enter", "keep", "Keep the filter, and go back to the list.", True, True),
        Action("down", "down", "down", "Select the next row.", priority=True),
        Action("up", "up", "up", "Select the previous row.", priority=True),
        Action("cancel", "escape", "clear", "Clear the filter.", True, True),
    ),
)
CONFIRM = Scope(
    "confirm",
    "A question",
    (
        Action("yes", "y", "yes", "Go ahead. Enter never does.", footer=True),
        Action("no", "escape,n", "no", "Leave things as they are.", footer=True),
    ),
)
PROMPT = Scope(
    "prompt",
    "A text box",
    (
        Action("submit", "ctrl+s", "send", "Send the text. In a one-line box, Enter does too.", True, True),
        Action("editor", "ctrl+o", "$EDITOR", "Write the text in your own editor.", True, True),
        Action("cancel", "escape", "cancel", "Close the box.", footer=True),
    ),
)
READER = Scope(
    "reader",
    "Help, and any text that is opened to read",
    (
        Action("back", "escape,q", "back", "Close it.", footer=True),
        Action("down", "j", "down", "Scroll down; so do the arrow and page keys."),
        Action("up", "k", "up", "Scroll up."),
        Action("copy", "Y", "copy", "Copy the text to the terminal's clipboard.", footer=True),
    ),
)
PICKER = Scope(
    "picker",
    "The palette, and any list to choose from",
    (
        Action("choose", "enter", "choose", "Choose the selected row. Typing narrows the list.", True),
        Action("down", "down", "down", "Select the next row.", priority=True),
        Action("up", "up", "up", "Select the previous row.", priority=True),
        Action("cancel", "escape", "cancel", "Close the list.", footer=True),
    ),
)
SCROLLBACK = Scope(
    "history",
    "A pane's history",
    (
        # With priority, so that keys typed straight after it go to the search.
        Action("search", "slash", "search", "Search the history.", True, True),
        Action("older", "n", "older match", "Go to the match before.", True),
        Action("newer", "N", "newer match", "Go to the match after.", True),
        Action("select", "V", "select lines", "Start or drop a selection of lines.", True),
        Action(
            "copy", "Y,enter", "copy", "Copy the line or the selection to the terminal's clipboard.", True
        ),
        Action("back", "escape,q", "back", "Close the search, drop the selection, or go back.", True),
    ),
)
SCOPES = (EVERYWHERE, FILTER, FILTER_BOX, CONFIRM, PROMPT, READER, PICKER, SCROLLBACK)
