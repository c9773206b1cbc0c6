"""Declares the keys of the screen that shows every project."""

from forge_tui.cockpit.actions.action import Action, Scope

FORGE = Scope(
    "forge",
    "Every project",
    (
        Action("open", "enter", "go in", "Enter the project's cockpit, or open what needs you.", True, True),
        Action(
            "approve", "a", "open gate", "Open the selected gate, or else the oldest of any project.", True
        ),
        Action("reject", "r", "reject", "Open that gate, and ask for changes."),
        Action("new_task", "ctrl+n", "new task", "Add a task to the project.", True),
        Action("start", "S", "open", "Start the project's daemon in the background.", True),
        Action("stop", "x", "close", "Stop the project's daemon and roles. Work is kept.", True),
        Action("talk", "m", "lieutenant", "Type in the lieutenant's pane; start it if need be.", True),
        Action("new", "n", "new", "Make a project, or clone one.", True),
        Action("add", "A", "add", "List a repository, here or on another machine.", True),
        Action("remove", "D", "remove", "Forget the project. No file is deleted.", True),
        Action("history", "H", "history", "Read and search what the lieutenant's pane has shown."),
        Action("dismiss_lieutenant", "X", "stop lieutenant", "Stop the lieutenant."),
        Action("next_panel", "tab", "next panel", "Go to the next panel."),
        Action("back", "escape", "back", "Return to the project that you came from.", True),
        Action("quit", "q", "quit", "Quit. Open projects keep running.", True),
    ),
)
NEW_PROJECT = Scope(
    "new_project",
    "A new project",
    (
        Action("submit", "ctrl+s", "make", "Make or clone the project.", True, True),
        Action("editor", "ctrl+o", "$EDITOR", "Write the mission in your own editor.", True, True),
        Action("cancel", "escape", "cancel", "Close the form.", True),
    ),
)
SCOPES = (FORGE, NEW_PROJECT)
