"""Declares the keys of the home screen and its dialogs."""

from functools import partial

from forge_tui.cockpit.actions.action import Action, Scope

# With priority, each key has had its effect before the next is routed: `2`, Enter and text may come at once.
_key = partial(Action, priority=True)

HOME = Scope(
    "home",
    "Home",
    (
        _key("start", "S", "start the swarm", "Start the swarm after it was stopped.", True),
        _key("new_task", "n", "new", "Add a task.", True),
        _key("new_goal", "A", "new goal", "Give a large request to a planner, which splits it into tasks."),
        _key("approve", "a", "open gate", "Open the lit row's gate, or else the oldest.", True),
        _key("reject", "r", "reject", "Open that gate to request changes.", spare=6),
        _key(
            "failure",
            "exclamation_mark",
            "evidence",
            "Show the lit task's failed check, or else the newest.",
            True,
        ),
        _key("diff", "d", "diff", "Show the diff of the lit task, or of the closing card.", True),
        _key("zoom", "z", "zoom", "Give the focused panel, or the selected pane, the whole screen.", spare=2),
        _key("log", "l", "log", "Go to the audit log.", spare=3),
        _key("mail", "M", "mail", "Go to the mail queues.", spare=3),
        _key("board", "b", "board", "Go to the board.", spare=3),
        _key("checks", "c", "checks", "Go to the checks.", spare=3),
        _key("cost", "dollar_sign", "cost", "Go to the cost table.", spare=5),
        _key("next_tab", "right_square_bracket", "next tab", "Show the next tab."),
        _key("previous_tab", "left_square_bracket", "previous tab", "Show the previous tab."),
        _key("next_panel", "tab", "panel", "Focus the next panel.", spare=2),
        _key("previous_panel", "shift+tab", "previous panel", "Focus the previous panel."),
        _key("layout", "v", "layout", "Switch between a grid of panes and the selected pane alone."),
        _key("pause", "P", "pause", "Pause the whole swarm, or let it go on."),
        _key("packs", "E", "packs", "Open the pack editor.", spare=4),
        _key("memory", "K", "memory", "Open the project's memory.", spare=4),
        _key("notices", "N", "notices", "Open the notices that were sent to you.", spare=5),
        _key(
            "forge", "F", "projects", "Show every listed project, and what needs you in any of them.", spare=4
        ),
        _key("trust", "ctrl+t", "trust", "Review the commands that the config would run."),
        _key("theme", "T", "theme", "Choose a theme."),
        _key("back", "escape", "back", "Leave a zoom, hide a banner, or return to the roles.", True),
        _key("quit", "q,ctrl+c", "quit", "Quit, and choose whether the swarm keeps running.", True),
    ),
)
ROLE = Scope(
    "role",
    "The selected role",
    (
        _key("select", "1,2,3,4,5,6,7,8,9", "select", "Select a role by its number.", numbered=True),
        _key(
            "kill", "x", "kill", "Kill it, after a question. Its worktree, commits and mail are kept.", True
        ),
        _key("restart", "R", "restart", "Restart it. Its worktree and mail are kept.", True),
        _key(
            "interrupt",
            "i",
            "interrupt",
            "Interrupt its turn. Its process and conversation are kept.",
            spare=5,
        ),
        _key("message", "m", "message", "Send it a message.", True),
        _key("explain", "w", "why", "Show why it is in its state, and its prompt.", True),
        _key("history", "H", "history", "Read, search and copy its pane's history.", spare=6),
        _key("attach", "t", "tmux", "Attach to its pane with tmux itself; ctrl+] returns.", spare=6),
        _key("add_seat", "greater_than_sign", "add a seat", "Let one more agent do its role."),
        _key(
            "remove_seat",
            "less_than_sign",
            "remove a seat",
            "Let one agent fewer do its role. No work is lost.",
        ),
        _key("shell", "s", "shell", "Open a shell in its worktree."),
        _key(
            "discard", "D", "discard", "Discard its attempt, after a question. A rescue ref keeps the work."
        ),
    ),
    HOME,
    about="roles",
)
CARD = Scope(
    "card",
    "The closing card",
    (_key("undo", "U", "undo", "Take the card's task out, after a question.", True),),
)
LIST = Scope(
    "panel",
    "Any panel of the home screen",
    (
        _key("down", "down,j", "down", "Select the next row."),
        _key("up", "up,k", "up", "Select the previous row."),
        _key("page_down", "pagedown", "page down", "Move a page down."),
        _key("page_up", "pageup", "page up", "Move a page up."),
        _key("first", "home,g", "first", "Go to the first row."),
        _key("last", "end,G", "last", "Go to the last row."),
    ),
    ROLE,
)
ROLES = Scope(
    "roles",
    "Roles, and a zoomed pane",
    (_key("open", "enter", "type in pane", "Give the selected role's pane the keyboard.", True),),
    LIST,
)
PANE = Scope(
    "pane",
    "A pane that has the keyboard",
    (
        _key(
            "release", "ctrl+right_square_bracket", "take the keyboard back", "Take the keyboard back.", True
        ),
    ),
)
NEEDS = Scope(
    "needs",
    "Needs you",
    (
        _key(
            "open", "enter", "go there", "Go to the gate, pane, task, mail or config that it is about.", True
        ),
        _key("read", "I", "read", "Read all of it.", True),
        _key(
            "allow_host",
            "o",
            "allow host",
            "Let the project's roles and checks reach the host that was refused.",
            True,
        ),
    ),
    LIST,
)
TASK = Scope(
    "task",
    "Tasks and Board",
    (
        _key("open", "enter", "open", "Open the task's page.", True),
        _key("retry", "u", "retry", "Try a failed or cancelled task again.", True),
        _key("start_now", "o", "start now", "Stop waiting for the tasks that it comes after.", True),
        _key("edit", "e", "edit", "Change the task's text.", True),
        _key("prioritise", "p", "priority", "Change its priority.", True),
        _key("hold", "space", "pause", "Pause the task, or let it go on.", True),
        _key("cancel_task", "C", "cancel", "Cancel it, after a question. Its commits are kept.", True),
        _key("pick", "W", "pick", "Take this candidate of a race, after a question.", True),
        _key("revert", "U", "undo", "Take a landed task's change out, after a question.", True),
    ),
    LIST,
)
BOARD = Scope(
    "board",
    "Board",
    (
        _key("left", "left", "left", "Go to the lane on the left."),
        _key("right", "right", "right", "Go to the lane on the right."),
        _key("density", "B", "cards/rows", "Switch between cards and one row for each task.", True),
    ),
    TASK,
)
AUDIT = Scope(
    "audit",
    "Audit",
    (
        _key("open", "enter", "open", "Open the event, or the findings and log of its check.", True),
        _key("read", "I", "read", "Read all of the event."),
        _key("search", "slash", "filter", "Show only the events that hold some text.", True),
        _key("filter", "f", "only", "Show only one role, task or kind.", True),
        _key("clear", "backspace", "show all", "Clear the search and the filters.", True),
        _key("follow", "space", "pause/follow", "Pause the log, or follow it again.", True),
    ),
    LIST,
)
MAIL = Scope(
    "mail",
    "Mail",
    (
        _key("open", "enter", "read", "Read the message.", True),
        _key("retry", "u", "retry", "Put failed mail back into its outbox.", True),
        _key("drop", "delete", "drop", "Drop failed mail or a waiting note, after a question.", True),
        _key("reroute", "e", "reroute", "Send a waiting note to another role.", True),
    ),
    LIST,
)
CHECKS = Scope(
    "checks",
    "Checks",
    (
        _key("open", "enter", "its log", "Read the check's findings and log.", True),
        _key("rerun", "u", "rerun", "Run the check again. It costs the role no attempt.", True),
        _key("override", "o", "override", "Let a blocking check through, with a reason.", True),
    ),
    LIST,
)
CHECK_LOG = Scope(
    "check_log",
    "A check's log",
    (
        _key("search", "slash", "search", "Search the log.", True),
        Action("next_match", "n", "next match", "Go to the next match.", True),
        Action("previous_match", "N", "previous", "Go to the previous match.", True),
        Action("back", "escape,q", "back", "End the search, or go back.", True),
    ),
)
COST = Scope("cost", "Cost", (_key("open", "enter", "open", "Open the task's page.", True),), LIST)
NEW_TASK = Scope(
    "new_task",
    "A new task",
    (
        _key(
            "submit",
            "ctrl+s",
            "add",
            "Add the task. In a one-line field after the text, Enter does too.",
            True,
        ),
        _key("editor", "ctrl+o", "$EDITOR", "Write the text in your own editor.", True),
        _key("file", "ctrl+r", "from a file", "Read the text from a file.", True),
        _key("next_field", "tab", "next field", "Go to the next field.", True),
        _key("previous_field", "shift+tab", "previous field", "Go to the field before."),
        Action("cancel", "escape", "cancel", "Close the dialog.", True),
    ),
)
LEAVING = Scope(
    "leaving",
    "Quitting",
    (
        Action("leave", "enter,q,l", "leave it running", "Quit, and leave the swarm running.", True),
        Action("stop", "x,s", "stop the swarm", "Quit, and stop the daemon and every role.", True),
        Action("cancel", "escape", "stay", "Stay in the cockpit.", True),
    ),
)
SCOPES = (
    *(HOME, ROLE, CARD, LIST, ROLES, PANE, NEEDS, TASK, BOARD, AUDIT, MAIL, CHECKS, CHECK_LOG, COST),
    *(NEW_TASK, LEAVING),
)
