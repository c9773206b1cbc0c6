"""Declares the keys of the screens for packs, the first run, the memory and the notices."""

from forge_tui.cockpit.actions.action import Action, Scope

_BACK = Action("back", "escape,q", "back", "Go back.", footer=True)

CHOICES = Scope(
    "list",
    "A list",
    (
        Action("cursor_down", "j,down", "down", "Select the next row."),
        Action("cursor_up", "k,up", "up", "Select the row before."),
        Action("page_down", "pagedown", "page down", "Go a page down."),
        Action("page_up", "pageup", "page up", "Go a page up."),
        Action("first", "home,g", "first", "Select the first row."),
        Action("last", "end,G", "last", "Select the last row."),
    ),
)
CHOOSE = Scope(
    "choose",
    "A choice",
    (
        Action("tick", "space", "tick", "Tick the row, or untick it.", footer=True),
        Action("accept", "enter", "accept", "Take the selected row, or the ticked ones.", footer=True),
        Action("cancel", "escape", "cancel", "Change nothing.", footer=True),
    ),
)
PACKS = Scope(
    "packs",
    "Packs",
    (
        Action("open", "enter,e", "edit", "Edit the pack. A bundled one is saved as a copy.", footer=True),
        Action("new", "n", "new", "Start a pack with one coder.", footer=True),
        Action("copy", "plus", "copy", "Start a pack as a copy of this one.", footer=True),
        Action("default", "p", "default", "Make it the pack of new tasks.", footer=True),
        Action("trust", "ctrl+t", "trust", "Read the commands that wait for your trust.", footer=True),
        Action("export", "ctrl+s", "export", "Write it as one file to share.", footer=True),
        Action("import", "A", "import", "Take in an exported pack, or a pack's folder.", footer=True),
        _BACK,
    ),
)
EDITOR = Scope(
    "editor",
    "The pack editor",
    (
        Action("open", "enter", "change", "Go to the row's settings, or change the setting.", footer=True),
        Action("save", "ctrl+s", "save", "Save the pack under a raised version.", footer=True),
        Action("add", "n", "new", "Add a role, a gate, an action or a check.", footer=True),
        Action("remove", "D,delete", "remove", "Remove the stage or the check.", footer=True),
        Action("reset", "backspace", "reset", "Return the setting to its default.", footer=True),
        Action("prompt", "e", "prompt", "Edit the role's prompt.", footer=True),
        Action("earlier", "shift+up", "up", "Move the stage one place earlier.", footer=True),
        Action("later", "shift+down", "down", "Move the stage one place later.", footer=True),
        Action("undo", "U", "undo", "Take back the last change.", footer=True),
        Action("save_as", "plus", "save as", "Save as a new pack.", footer=True),
        Action("source", "v", "TOML", "Edit pack.toml as text.", footer=True),
        Action("outline", "left", "outline", "Go to the outline."),
        Action("settings", "right", "settings", "Go to the settings."),
        Action(
            "back",
            "escape,q",
            "back",
            "Go to the outline, then leave. Unsaved changes are asked about.",
            True,
        ),
    ),
)
SETUP = Scope(
    "setup",
    "Setting up",
    (
        Action("open", "enter", "next", "Take the selected row and go on.", footer=True),
        Action(
            "pick", "1,2,3,4,5,6,7,8,9", "pick", "Take the row with that number and go on.", numbered=True
        ),
        Action(
            "approval", "space", "ask before landing", "Switch your approval before landing on or off.", True
        ),
        Action("write", "y", "write it", "Write forge.toml and trust its commands. Enter never does.", True),
        Action("look", "u", "look again", "Look for installed agents again.", footer=True),
        Action("back", "escape", "back", "Go back a step, or leave with nothing written.", footer=True),
        Action("leave", "q", "leave", "Leave with nothing written.", footer=True),
    ),
)
TRIAL = Scope(
    "trial",
    "Trying the checks",
    (
        Action(
            "go_on",
            "enter,escape",
            "go on",
            "Go on to the first task. A trial that still runs is skipped.",
            True,
        ),
    ),
)
TRUST = Scope(
    "trust",
    "Trusting commands",
    (
        Action("accept", "y", "trust these", "Trust exactly the commands shown. Enter never does.", True),
        Action("back", "escape,n,q", "not now", "Trust nothing.", footer=True),
    ),
)
MEMORY = Scope(
    "memory",
    "Memory",
    (
        Action("search", "slash", "filter", "Show only the entries that hold some text.", footer=True),
        Action("add", "n", "new", "Add an entry.", footer=True),
        Action("open", "e,enter", "edit", "Give the entry a new version.", footer=True),
        Action("pin", "p", "pin", "Pin the entry, so that every role gets it; or unpin it.", footer=True),
        Action("archive", "D", "archive", "Hide the entry from roles and from search.", footer=True),
        Action("restore", "U", "restore", "Bring the entry back from the archive.", footer=True),
        Action("shelf", "f", "archived", "Switch between the memory and its archive.", footer=True),
        Action("back", "escape,q", "back", "Clear the filter, then go back.", footer=True),
    ),
)
NOTICES = Scope(
    "notices",
    "Notices",
    (
        Action("resend", "u", "resend", "Queue the delivery afresh.", footer=True),
        Action("test", "n", "test targets", "Send a test notice to each target now.", footer=True),
        Action("filter", "f", "only", "Show all, failed, pending or delivered ones.", footer=True),
        _BACK,
    ),
)
SCOPES = (CHOICES, CHOOSE, PACKS, EDITOR, SETUP, TRIAL, TRUST, MEMORY, NOTICES)
