"""Writes the systemd user unit or launchd agent that keeps a project's daemon running."""

import fnmatch
import hashlib
import os
import plistlib
import shlex
import sys
from dataclasses import dataclass
from enum import StrEnum

from forge_tui.config.folders import config_folder
from forge_tui.daemon.embedded import run_argv
from forge_tui.engine.settings import load_settings
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ConfigError
from forge_tui.hosting import tokens
from forge_tui.hosting.settings import HostingSettings
from forge_tui.text import slug

_COPIED = ("PATH", "LANG", "LC_ALL", "SHELL", "TZ", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME")
"""A service gets almost no environment. Keys are never copied: the file is not kept secret."""
_HOST_TOKENS = (*tokens.GITHUB_TOKENS, *tokens.ENTERPRISE_TOKENS, *tokens.GITEA_TOKENS)
_NETWORK = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR")
_RESTART_AFTER = 30


class Manager(StrEnum):
    SYSTEMD = "systemd"
    LAUNCHD = "launchd"


@dataclass(frozen=True)
class Service:
    manager: Manager
    name: str
    path: str
    """Where the file belongs, below the user's home."""
    text: str
    start: str
    """The shell line that starts it, now and at every boot or login."""
    lacks: tuple[str, ...] = ()
    """The variables of this shell that the project uses, and that the file does not hold."""
    keys_file: str = ""
    """Where the service reads more variables from, if it can."""


def describe(workspace: Workspace, manager: Manager | None = None) -> Service:
    root = workspace.root
    name = f"forge-tui-{slug(root.name)}-{hashlib.sha256(os.fsencode(root)).hexdigest()[:6]}"
    argv = run_argv(root, "--standby")
    env = {key: os.environ[key] for key in _COPIED if key in os.environ}
    lacks = tuple(sorted(_used_variables(workspace) - env.keys()))
    if (manager or (Manager.LAUNCHD if sys.platform == "darwin" else Manager.SYSTEMD)) is Manager.SYSTEMD:
        start = f"systemctl --user enable --now {name} && loginctl enable-linger"
        path = f".config/systemd/user/{name}.service"
        keys = str(config_folder() / "service.env")
        return Service(
            Manager.SYSTEMD, name, path, _unit(slug(root.name), argv, env, keys), start, lacks, keys
        )
    path = f"Library/LaunchAgents/{name}.plist"
    agent = {
        "Label": name,
        "ProgramArguments": argv,
        "EnvironmentVariables": env,
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": _RESTART_AFTER,
        "AbandonProcessGroup": True,
        "StandardErrorPath": str(workspace.state / "service.log"),
    }
    start = f'launchctl bootstrap "gui/$(id -u)" ~/{shlex.quote(path)}'
    return Service(Manager.LAUNCHD, name, path, plistlib.dumps(agent).decode(), start, lacks)


def _used_variables(workspace: Workspace) -> set[str]:
    """The names in this environment that the host, the phone or a role of the project would use."""
    try:
        settings = load_settings(workspace.root)
    except ConfigError:
        return set()  # The file is the same whatever the config, which may come later.
    own = HostingSettings.parse(settings.config.table.table("hosting")).token_env
    host = (own,) if own else _HOST_TOKENS
    patterns = [*host, *map(tokens.site_variable, host), *_NETWORK, *map(str.lower, _NETWORK)]
    if phone := settings.targets.phone:
        patterns.append(phone.token_env)
    for stage in settings.pack.stages:
        if stage.is_role:
            patterns += (*settings.backend(stage).pass_env, *settings.role_at(stage).pass_env)
    return {name for pattern in patterns for name in fnmatch.filter(os.environ, pattern)}


def _unit(project: str, argv: list[str], env: dict[str, str], keys_file: str) -> str:
    lines = [
        "[Unit]",
        f"Description=forge-tui in {project}",
        "StartLimitIntervalSec=0",
        "",
        "[Service]",
        f"ExecStart={' '.join(_quoted(word).replace('$', '$$') for word in argv)}",
        *(f"Environment={_quoted(f'{key}={value}')}" for key, value in env.items()),
        "# Keys that the agents or notices need go into this file, as NAME=value.",
        f"EnvironmentFile=-{_escaped(keys_file)}",
        "# `forge-tui stop` ends the daemon with 0, so it stays stopped.",
        "Restart=on-failure",
        f"RestartSec={_RESTART_AFTER}",
        "# The roles outlive a restart of the daemon, which adopts them.",
        "KillMode=process",
        "",
        "[Install]",
        "WantedBy=default.target",
    ]
    return "\n".join(lines) + "\n"


def _quoted(word: str) -> str:
    return '"' + _escaped(word.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def _escaped(text: str) -> str:
    """Spell text so that systemd finds no specifier and no line end in it."""
    spelt = (it if it.isprintable() else "".join(f"\\x{byte:02x}" for byte in os.fsencode(it)) for it in text)
    return "".join(spelt).replace("%", "%%")
