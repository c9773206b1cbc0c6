"""Lists what a sandbox must not see: keys, git-host credentials and sockets that lead out of it."""

import os
from collections.abc import Mapping
from pathlib import Path

_IN_HOME = """
    .ssh .netrc _netrc .git-credentials .git-credential-cache .gitcookies .gitconfig .gcm .tea
    .password-store .local/share/keyrings .local/share/kwalletd .cache/git/credential .1password
"""
_IN_CONFIG = "forge-tui forge-tui/config.toml gh hub glab-cli tea git/credentials git/config"
_NAMED_BY = (
    "SSH_AUTH_SOCK XDG_RUNTIME_DIR GH_CONFIG_DIR GLAB_CONFIG_DIR GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM NETRC"
)
_VARIABLES = """
    SSH_AGENT_PID SSH_ASKPASS GIT_ASKPASS GIT_SSH GIT_SSH_COMMAND GIT_CONFIG_PARAMETERS
    DBUS_SESSION_BUS_ADDRESS GITLAB_TOKEN GL_TOKEN CI_JOB_TOKEN BITBUCKET_TOKEN
    DISPLAY WAYLAND_DISPLAY XAUTHORITY
"""


def paths(home: Path, env: Mapping[str, str]) -> set[Path]:
    """Each as it is named and as it really is."""
    configs = {home / ".config", Path(env.get("XDG_CONFIG_HOME") or home / ".config")}
    found = [home / name for name in _IN_HOME.split()]
    found += [config / name for config in configs for name in _IN_CONFIG.split()]
    found += [Path(env[name]) for name in _NAMED_BY.split() if env.get(name, "").startswith("/")]
    found += [Path(env.get("TMUX_TMPDIR") or "/tmp", f"tmux-{os.getuid()}"), Path(f"/run/user/{os.getuid()}")]
    found += [Path("/etc", name) for name in ("ssh", "shadow", "shadow-", "gitconfig")]
    real = {Path(os.path.realpath(path)) for path in found}
    # A variable may name /dev/null, or the home folder itself.
    return {
        path
        for path in (*found, *real)
        if not (home.is_relative_to(path) or path.is_relative_to("/dev") or path == Path("/tmp"))
    }


def withheld(env: Mapping[str, str]) -> dict[str, str]:
    """The environment without the variables that hold a credential or point to one."""
    dropped = {*_NAMED_BY.split(), *_VARIABLES.split()}
    return {name: value for name, value in env.items() if name not in dropped}
