"""Gives a role its own folder for its agent CLI, with the operator's login and, read-only, settings."""

import contextlib
import os
import re
import shutil
import stat
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from forge_tui.mail.folder import Folder
from forge_tui.sandbox.login_copy import LoginCopy
from forge_tui.sandbox.own_copy import add, renew
from forge_tui.sandbox.view import MountKind, View

# The operator's own, unconfined runs of the CLI execute or obey these.
_SETTINGS = """
    settings*.json *.toml hooks.json *-config.json keybindings.json .env *.md *.sh *.py *.js
    hooks plugins commands agents skills rules prompts extensions policies output-styles local bin packages
    instructions installed-plugins scripts
"""
_CLAUDE_ACCEPTS = ("projects", "customApiKeyResponses", "hasCompletedOnboarding", "theme")
_CLAUDE = "~/.claude"
_OBEYED = ".claude.json .agents .config/opencode CLAUDE.md AGENTS.md GEMINI.md .mcp.json"
_MOVED_BY = "CLAUDE_CONFIG_DIR CODEX_HOME COPILOT_HOME GROK_HOME OPENCODE_CONFIG OPENCODE_CONFIG_DIR"


@dataclass(frozen=True)
class _Apart:
    """A CLI for which each role gets a folder of its own."""

    name: str
    logins: tuple[str, ...]
    """The operator's own files, which the CLI renews in place."""
    copy: str = ""
    """A file in which the CLI must save what the operator accepts in its pane."""
    accepted: tuple[str, ...] | None = None
    """The keys of that file that outlive a launch; None for all."""
    copied_login: str = ""
    """A login that the CLI renews by a rename, or that could also name settings."""


_APART = {
    _CLAUDE: _Apart("claude", (), ".claude.json", _CLAUDE_ACCEPTS, ".credentials.json"),
    "~/.codex": _Apart("codex", ("auth.json", ".credentials.json"), "config.toml", ("projects", "notice")),
    "~/.gemini": _Apart(
        "gemini",
        ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json", "mcp-oauth-tokens.json"),
        "trustedFolders.json",
    ),
    "~/.copilot": _Apart("copilot", ("mcp-oauth-config",), "config.json", ("trustedFolders",)),
    "~/.local/share/opencode": _Apart("opencode", ("mcp-auth.json",), copied_login="auth.json"),
    "~/.grok": _Apart("grok", ("auth.json",)),
    "~/.gemini/antigravity-cli": _Apart("agy", ("antigravity-oauth-token",)),
}


@dataclass(frozen=True)
class Login:
    folder: Path | None
    """Where the CLI keeps its login and its records."""
    usual: str
    """That folder when no variable moves it, which tells the CLI whatever its backend is called."""
    records: Sequence[Path]
    """Other folders in which the daemon looks for its records."""

    def stand_in(self, private: Path) -> Path | None:
        """The role's own folder that takes the place of the CLI's, if it gets one."""
        return private / _APART[self.usual].name if self.folder and self.usual in _APART else None

    def show(self, view: View, worktree: Path, private: Path) -> None:
        """`private` is the role's own folder, which holds its `home`."""
        for folder in self.records:
            _share(view, folder)
        if self.folder is None:
            return
        if own := self.stand_in(private):
            _set_apart(view, _APART[self.usual], self.folder, own)
            if self.usual == _CLAUDE:
                _claude(view, self.folder, private / "home")
        elif real := _share(view, self.folder):
            _show_settings(view, real)

    def bring_conversations(self, worktree: Path, private: Path) -> None:
        """Copy, once, the transcripts that claude kept in the operator's folder for this worktree."""
        own = self.stand_in(private)
        if self.usual == _CLAUDE and self.folder and own and not own.exists() and _made(own):
            name = Path("projects", re.sub(r"[^A-Za-z0-9]", "-", str(worktree)))
            with contextlib.suppress(OSError):
                shutil.copytree(self.folder / name, own / name, ignore=partial(_unfit, set()))


def usual_folder(cli: str) -> str | None:
    """Where a bundled CLI keeps its login when nothing moves it."""
    return next((usual for usual, apart in _APART.items() if apart.name == cli), None)


def obeyed(home: Path, env: Mapping[str, str]) -> list[Path]:
    """What the operator's own agent CLIs take settings from. A listed folder above leaves it read-only."""
    usual = [home / name.removeprefix("~/") for name in (*_APART, *_OBEYED.split())]
    return usual + [Path(env[name]) for name in _MOVED_BY.split() if env.get(name, "").startswith("/")]


def trust_folders(cli: str, private: Path, folders: Sequence[Path]) -> None:
    """Mark folders as trusted in a role's own copy of the settings, for a CLI that has no flag for it."""
    names = list(map(str, folders))
    if cli == "claude":
        projects = {name: {"hasTrustDialogAccepted": True} for name in names}
        # The file is in the home, unless a variable has moved claude's folder.
        for folder in filter(_made, (private / "home", private / cli)):
            add(Folder(folder), ".claude.json", {"projects": projects})
    elif cli == "copilot" and _made(private / cli):
        add(Folder(private / cli), "config.json", {"trustedFolders": names})


def save_records(private: Path, destination: Path) -> None:
    """Copy the folders in which a role's CLIs have kept their records, less what may hold a login."""
    for cli in _APART.values():
        if (private / cli.name).is_dir():
            skipped = partial(_unfit, {*cli.logins, cli.copy, cli.copied_login, "backups"})
            shutil.copytree(private / cli.name, destination / cli.name, ignore=skipped)


def _unfit(secrets: set[str], folder: str, names: list[str]) -> list[str]:
    return [name for name in names if name in secrets or not _is_plain(Path(folder, name))]


def _is_plain(path: Path) -> bool:
    """An agent wrote here, so it may be a link or a pipe, or be closed to its owner."""
    mode = path.lstat().st_mode
    needed = {stat.S_IFREG: stat.S_IRUSR, stat.S_IFDIR: stat.S_IRUSR | stat.S_IXUSR}.get(stat.S_IFMT(mode))
    return needed is not None and mode & needed == needed


def _set_apart(view: View, cli: _Apart, named: Path, own: Path) -> None:
    _made(named)
    folder = view.follow(named)
    if folder is None or not _made(own):
        return
    view.place(MountKind.WRITE, folder, own)
    _show_settings(view, folder, but=cli.copy)
    if cli.copy:
        renew(folder / cli.copy, Folder(own), cli.accepted)
    if cli.copied_login:
        with contextlib.suppress(IsADirectoryError):
            LoginCopy(folder / cli.copied_login, own).update()
    for name in cli.logins:
        view.show(folder / name, MountKind.WRITE)
    view.show(view.home / ".agents")
    if cli.name == "opencode":
        _opencode(view)


def _share(view: View, folder: Path) -> Path | None:
    _made(folder)
    if real := view.show(folder, MountKind.WRITE):
        view.untrusted.add(real)
    return real


def _show_settings(view: View, folder: Path, but: str = "") -> None:
    for path in (path for pattern in _SETTINGS.split() for path in folder.glob(pattern) if path.name != but):
        # A dotfile manager links to a file of the same name. A role could link to any file.
        real = Path(os.path.realpath(path))
        if not view.show(path) and real.name == path.name:
            view.show(real)


def _claude(view: View, named: Path, home: Path) -> None:
    if folder := view.follow(named):
        # Its files there are named by process ids, which every sandbox begins anew.
        view.place(MountKind.EMPTY, folder / "sessions")
    renew(view.home / ".claude.json", Folder(home), _CLAUDE_ACCEPTS)


def _opencode(view: View) -> None:
    """It installs packages beside its config at each start, so only the user's own entries are shown."""
    for entry in (Path(os.environ.get("XDG_CONFIG_HOME") or view.home / ".config") / "opencode").glob("*"):
        if not entry.name.startswith(("node_modules", "package", "bun.lock", ".gitignore")):
            view.show(entry)


def _made(folder: Path) -> bool:
    with contextlib.suppress(OSError):
        folder.mkdir(mode=0o700, parents=True)
    return folder.is_dir() and not folder.is_symlink()
