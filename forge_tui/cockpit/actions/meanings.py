"""Declares what each key means. The meaning is the same on every screen; only its object changes."""

from collections.abc import Iterable
from dataclasses import dataclass

from forge_tui.cockpit.actions.action import NO_KEY, Scope, key_label


@dataclass(frozen=True)
class Meaning:
    keys: str
    """Textual's key names, with commas between them."""
    words: str
    actions: str
    """The actions that may have these keys: each is a name in any scope, or `<scope>.<name>`."""
    only: str = ""
    """The passing state in which it replaces the key's usual meaning."""

    def covers(self, identity: str) -> bool:
        return not {identity, identity.partition(".")[2]}.isdisjoint(self.actions.split())


MEANINGS = (
    Meaning(
        "enter", "Open or take the lit row; never approve", "open choose accept leave go_on history.copy"
    ),
    Meaning("escape", "Clear the filter, or go back", "back cancel no go_on"),
    Meaning("q,ctrl+c,ctrl+q", "Leave", "quit leave back"),
    Meaning("question_mark,f1", "Help", "help"),
    Meaning("ctrl+p", "Find a command, task, goal or gate", "palette"),
    Meaning(NO_KEY, "No key of its own", "comment_on_file"),
    Meaning("slash", "Filter a list, search a text", "search"),
    Meaning("f", "Show only one kind", "filter shelf"),
    Meaning("backspace", "Reset", "clear reset"),
    Meaning("a", "Open the gate", "home.approve forge.approve task_page.gate"),
    Meaning("y", "Yes: approve, confirm", "gate.approve yes setup.write trust.accept"),
    Meaning("r", "Request changes", "reject"),
    Meaning("n", "New", "home.new_task new editor.add memory.add notices.test"),
    Meaning("ctrl+n", "New task in the lit project", "forge.new_task"),
    Meaning("A", "Add from a goal, document, file or repository", "new_goal forge.add import follow_up"),
    Meaning("plus", "Duplicate", "packs.copy save_as"),
    Meaning("e", "Edit", "edit edit_part prompt reroute packs.open memory.open"),
    Meaning("m", "Write to an agent: message, comment", "message comment talk"),
    Meaning("V", "Select lines", "history.select select_lines gate.select"),
    Meaning("Y", "Copy", "reader.copy history.copy"),
    Meaning("ctrl+s", "Send or save", "submit save export"),
    Meaning("ctrl+o", "Use your own editor", "editor"),
    Meaning("ctrl+r", "Read from a file", "file"),
    Meaning("space", "Pause or tick the row", "hold follow tick approval"),
    Meaning("p", "Put it first", "prioritise pin default"),
    Meaning("u", "Try again", "retry rerun resend look"),
    Meaning("U", "Undo", "revert undo restore"),
    Meaning("o", "Override what holds it", "start_now override allow_host"),
    Meaning("W", "Pick a race's winner", "task.pick"),
    Meaning("C", "Cancel the task", "cancel_task"),
    Meaning("D,delete", "Discard", "discard drop drop_part remove archive"),
    Meaning("S", "Start", "start"),
    Meaning("P", "Pause the swarm", "pause"),
    Meaning("i", "Interrupt", "interrupt"),
    Meaning("R", "Restart", "restart"),
    Meaning("x", "Stop what runs", "kill stop"),
    Meaning("X", "End it for good", "fail dismiss_lieutenant"),
    Meaning("greater_than_sign,less_than_sign", "More or fewer seats", "add_seat remove_seat"),
    Meaning("s", "Shell", "shell"),
    Meaning("h", "Hand back", "hand_back"),
    Meaning("t", "Attach tmux", "attach"),
    Meaning("ctrl+right_square_bracket", "Take the keyboard back", "release"),
    Meaning("exclamation_mark", "What failed or was found", "failure findings"),
    Meaning("w", "Why", "explain flags"),
    Meaning("I", "Read it in full", "read plan"),
    Meaning("d", "Diff", "diff"),
    Meaning("c", "Checks", "checks evidence"),
    Meaning("l", "Log", "log"),
    Meaning("b", "Board, or the gate's task", "board gate.task"),
    Meaning("H", "A pane's history", "history"),
    Meaning("M", "Mail", "mail"),
    Meaning("dollar_sign", "Cost", "cost"),
    Meaning("E", "Packs", "packs"),
    Meaning("K", "Memory", "memory"),
    Meaning("N", "Notices", "notices"),
    Meaning("F", "Every project", "forge"),
    Meaning("T", "Theme", "theme"),
    Meaning("ctrl+t", "Trust commands", "trust"),
    Meaning("L", "Open a link", "link"),
    Meaning("O", "Open outside the cockpit", "task_page.open"),
    Meaning("v", "Switch the view", "layout since source"),
    Meaning("B", "Cards or rows", "density"),
    Meaning("z", "Zoom", "zoom"),
    Meaning("1,2,3,4,5,6,7,8,9", "Select by number", "role.select setup.pick"),
    Meaning("j,down", "Down", "down cursor_down"),
    Meaning("k,up", "Up", "up cursor_up"),
    Meaning("left,right", "Sideways", "left right outline settings"),
    Meaning("pagedown,pageup", "By a page", "page_down page_up"),
    Meaning("g,home,G,end", "First, last", "first last"),
    Meaning("shift+up,shift+down", "Move the row", "earlier later"),
    Meaning("tab,shift+tab", "Next, previous panel", "next_panel previous_panel next_field previous_field"),
    Meaning("right_square_bracket,left_square_bracket", "Next, previous tab", "next_tab previous_tab"),
    Meaning("right_curly_bracket,left_curly_bracket", "Next, previous entry", "next_entry previous_entry"),
    Meaning("right_parenthesis,left_parenthesis", "Next, previous mark", "next_mark previous_mark"),
    Meaning("n,N", "next, previous match", "next_match previous_match older newer", only="During a search"),
    Meaning("n", "no", "no trust.back", only="In a question"),
    Meaning("l,s", "leave the swarm running, stop it", "leaving.leave leaving.stop", only="On quitting"),
)


def breaches(scopes: Iterable[Scope]) -> list[str]:
    """Names each action that has a key whose meaning does not cover it."""
    return [
        f"{scope.id_of(action)} is on {key_label(key)}"
        for scope in scopes
        for action in scope.actions
        for key in action.keys.split(",")
        if not any(key in each.keys.split(",") and each.covers(scope.id_of(action)) for each in MEANINGS)
    ]
