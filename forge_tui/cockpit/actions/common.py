"""Rows that every screen or every small dialog has."""

from forge_tui.cockpit.actions.action import Action, Scope

EVERYWHERE = Scope(
    "app",
    "Everywhere",
    (
        Action("help", "question_mark,f1", "help", "Show the keys that work here.", footer=True),
        Action("palette", "ctrl+p", "commands", "Search every action by name.", priority=True),
        Action("quit", "ctrl+q", "quit", "Quit, and choose whether the swarm keeps running.", priority=True),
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
        Action("copy", "y", "copy", "Copy the text to the terminal's clipboard.", footer=True),
    ),
)
SCOPES = (EVERYWHERE, CONFIRM, PROMPT, READER)
