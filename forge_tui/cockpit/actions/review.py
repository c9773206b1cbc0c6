"""Declares the keys of a gate, of a task's page, and of the viewers in both."""

from forge_tui.cockpit.actions.action import NO_KEY, Action, Scope

READING = Scope(
    "reading",
    "Plans, diffs, logs and artifacts",
    (
        Action("next_match", "n", "next match", "Go to the next match.", footer=True),
        Action("previous_match", "N", "previous", "Go to the previous match.", footer=True),
        Action("next_tab", "right_square_bracket", "next tab", "Show the next tab.", footer=True),
        Action("previous_tab", "left_square_bracket", "previous tab", "Show the previous tab."),
        Action("search", "slash", "search", "Search the text on display.", footer=True),
        Action(
            "next_entry",
            "right_curly_bracket",
            "next",
            "Select the list's next entry, wherever the focus is.",
        ),
        Action("previous_entry", "left_curly_bracket", "previous", "Select the list's previous entry."),
        Action(
            "next_mark",
            "right_parenthesis",
            "next mark",
            "Go to the next uncovered line, mutant or comment.",
            True,
        ),
        Action("previous_mark", "left_parenthesis", "previous mark", "Go to the one before."),
        Action("link", "L", "link", "Open one of the document's links, after asking."),
        Action(
            "back",
            "escape,q",
            "back",
            "Drop the range, end the search, or go back. A gate stays pending.",
            footer=True,
        ),
    ),
)

_DIFF = Action("diff", "d", "diff", "Show the diff, file by file.", footer=True)
_LOG = Action("log", "l", "log", "Read the log of the selected check, else of one that failed.", footer=True)
_FINDINGS = Action(
    "findings", "exclamation_mark", "findings", "Show findings, such as surviving mutants.", footer=True
)

GATE = Scope(
    "gate",
    "A gate",
    (
        Action("approve", "y", "approve", "Approve the commit that is named above. Enter never does.", True),
        Action("submit", "ctrl+s", "send", "Send the answers, also from inside a text box.", True, True),
        Action("reject", "r", "reject", "Request changes, with your comments.", footer=True),
        Action(
            "comment", "m", "comment", "Comment on the chosen lines, or in the list on the whole file.", True
        ),
        Action("select_lines", "V", "select lines", "Start or drop a range of lines. So does a drag.", True),
        Action("comment_on_file", NO_KEY, "comment on file", "Comment on the whole of the selected file."),
        Action("edit_part", "e", "edit", "Change the selected task of a goal's plan.", footer=True),
        Action(
            "drop_part", "D", "drop", "Remove the selected comment, or task of a goal, after asking.", True
        ),
        Action("flags", "w", "flags", "Read everything that is flagged.", footer=True),
        Action(
            "rerun", "u", "rerun", "Run the checks again, at an escalation or before landing.", footer=True
        ),
        Action("fail", "X", "fail", "End an escalated task as failed, after asking.", footer=True),
        Action("editor", "ctrl+o", "$EDITOR", "Write a long answer in your own editor.", True, True),
        _DIFF,
        Action("plan", "I", "plan", "Show the plan and the task's other documents.", footer=True),
        Action("since", "v", "since rejection", "Show what changed since you last asked for changes.", True),
        _LOG,
        _FINDINGS,
        Action("task", "b", "task", "Open the task's page.", footer=True),
        Action("cancel_task", "C", "cancel task", "Cancel the task, after asking.", footer=True),
    ),
    within=READING,
)

TASK_PAGE = Scope(
    "task_page",
    "A task's page",
    (
        Action("gate", "a", "gate", "Open the gate that the task waits at.", footer=True),
        Action("follow_up", "A", "start task", "Start a task from the selected Markdown artifact.", True),
        Action(
            "open", "O", "open", "Open the selected artifact with the system's opener, after asking.", True
        ),
        Action("save", "ctrl+s", "save", "Save the selected artifact in a folder.", footer=True),
        Action("rerun", "u", "rerun", "Run the selected check again, else all of the stage's.", footer=True),
        Action("override", "o", "override", "Let a blocking check through, with a reason.", footer=True),
        _DIFF,
        Action("evidence", "c", "evidence", "Show every check, approval and override.", footer=True),
        _LOG,
        Action("shell", "s", "shell", "Open a shell in the task's worktree.", footer=True),
        Action(
            "hand_back", "h", "hand back", "Hand over what you committed there, through the checks.", True
        ),
        _FINDINGS,
    ),
    within=READING,
)

QUESTIONS = Scope(
    "questions",
    "A few questions",
    (
        Action("submit", "ctrl+s", "go ahead", "Go ahead with these answers.", footer=True, priority=True),
        Action("cancel", "escape", "cancel", "Close the box.", footer=True),
    ),
)

SCOPES = (READING, GATE, TASK_PAGE, QUESTIONS)
