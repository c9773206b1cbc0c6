"""How the private server is set up, and how roles are named in it."""

import re
from pathlib import Path
from urllib.parse import unquote

SESSION = "forge"
KEEPER = "(forge-tui)"
"""The window that keeps the session alive with no roles. No role's window can have this name."""
DEFAULT_SIZE = (120, 36)

# No prefix key: every key but ctrl+] belongs to the agent, also inside the user's own tmux.
CONFIG = f"""\
set -g prefix None
bind -n C-] detach-client
unbind -qn MouseDown3Pane
unbind -qn M-MouseDown3Pane
unbind -qn MouseDown3Status
unbind -qn MouseDown3StatusLeft
set -s escape-time 10
set -s extended-keys on
set -s focus-events on
set -as terminal-features 'xterm*:extkeys'
set -g update-environment ''
set -g default-size {DEFAULT_SIZE[0]}x{DEFAULT_SIZE[1]}
set -g history-limit 10000
set -g mouse on
set -g status-interval 0
set -g status-style reverse
set -g status-format[0] ' forge-tui: #W#[align=right]ctrl+] detaches and leaves the agent running '
set -gw remain-on-exit on
set -gwq remain-on-exit-format ''
set -gw automatic-rename off
set -gw allow-rename off
set -gw aggressive-resize on
"""


def window_name(role: str) -> str:
    """A spelling of any role name in which tmux finds no format, target or separator."""
    return re.sub(r"[^A-Za-z0-9_-]", lambda m: "".join(f"%{byte:02X}" for byte in m[0].encode()), role)


def role_name(window: str) -> str:
    return unquote(window)


def terminal_variables() -> dict[str, str]:
    """What a pane is. Older macOS and slim containers have no terminfo entry for tmux."""
    roots = ("/usr/share/terminfo", "/lib/terminfo", "/usr/lib/terminfo", "/etc/terminfo")
    known = any(Path(root, letter, "tmux-256color").exists() for root in roots for letter in ("t", "74"))
    return {"TERM": "tmux-256color" if known else "screen-256color", "COLORTERM": "truecolor"}
