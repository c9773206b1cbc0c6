"""Builds a project's sandboxes: for a role, for a check or set-up command, and for the daemon's git."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from forge_tui.errors import ConfigError
from forge_tui.files import write_atomically
from forge_tui.mail.folder import Folder
from forge_tui.process import Command
from forge_tui.repo import listing
from forge_tui.repo.byline import user_hooks
from forge_tui.repo.git import Git, config_variables
from forge_tui.repo.guard import CHECKS_HOME, Guard
from forge_tui.repo.location import Location
from forge_tui.repo.settings import ConfigEntry
from forge_tui.repo.worktrees import scratch_home
from forge_tui.sandbox import bubblewrap, caches, credentials, gitconfig, logins, toolchains
from forge_tui.sandbox.fence import wrapping
from forge_tui.sandbox.fence.policy import Policy
from forge_tui.sandbox.logins import Login
from forge_tui.sandbox.repository import Repository
from forge_tui.sandbox.view import MountKind, View, within

_BORROWED = (".venv", "venv", "node_modules")
_SURVEYED = ("HOME", "XDG_CONFIG_HOME")


def repository_of(location: Location) -> Repository:
    return Repository(location.root, location.common_dir, location.common_dir / "forge-tui" / "sandbox")


def listed(root: Path, paths: Sequence[str]) -> dict[str, Path]:
    """What each of `sandbox_paths` names."""
    return {path: root / os.path.expanduser(path) for path in paths}  # noqa: PTH111


@dataclass(frozen=True)
class Sandbox:
    """One checkout's sandbox, in which any number of commands can be started."""

    view: View
    writable: Sequence[Path]
    settings: Sequence[tuple[str, str]]
    """git config that must beat the repository's own."""

    def confine(
        self,
        command: Command,
        shared: Sequence[Path] = (),
        *,
        terminal: bool = False,
        fence: Policy | None = None,
    ) -> Command:
        """`shared` are further folders of ours that this command writes in."""
        view = self.view.copy()
        for folder in shared:
            view.place(MountKind.WRITE, folder)
        env = gitconfig.scrubbed(credentials.withheld(command.env))
        env = view.variables | toolchains.redirected(env, [*self.writable, *shared])
        env |= config_variables([*self.settings, *(wrapping.GIT_SETTINGS if fence else ())], env)
        if fence:
            wrapping.cover_sockets(view, self.writable, shared)
            prefix, env = wrapping.prefix(fence, view, command.cwd, terminal), wrapping.variables(fence, env)
        else:
            prefix = bubblewrap.prefix(view.arguments(), command.cwd, terminal=terminal)
        return Command((*prefix, *command.argv), command.cwd, {**env, "GIT_CONFIG_NOSYSTEM": "1"})


@dataclass(frozen=True)
class Sandboxes:
    location: Location
    sockets: Path
    """The folder of the tmux socket."""
    paths: Sequence[str]
    """`sandbox_paths`, as written."""
    hidden: Sequence[Path] = field(default=(), kw_only=True)
    """The folders of hidden tests, which no sandbox shows."""
    _bases: dict[frozenset[tuple[str, str]], View] = field(default_factory=dict)
    _filled: set[Path] = field(default_factory=set)

    def for_role(self, guard: Guard, command: Command, own: Path, login: Login) -> Sandbox:
        """`own` is the folder of its prompt and helpers."""
        view, private = self._role_view(guard, command.env)
        view.place(MountKind.READ, own)
        login.show(view, guard.worktree, private)
        toolchains.show_command(view, command.argv, command.env)
        return self._sandbox(view)

    def for_set_up(self, guard: Guard, env: Mapping[str, str]) -> Sandbox:
        """In a role's worktree, with the home that the role will have."""
        return self._sandbox(self._role_view(guard, env)[0])

    def for_checks(self, guard: Guard, env: Mapping[str, str]) -> Sandbox:
        """In a scratch checkout, with a home that ends with it. Only the caches outlive it."""
        home = guard.git_dir / CHECKS_HOME
        return self._sandbox(self._view(guard, env, home, self._repository.folder / "caches"))

    def for_hidden_tests(self, guard: Guard, env: Mapping[str, str]) -> Sandbox:
        """As for checks, but nothing outlives it: it has its own caches, and only reads `sandbox_paths`."""
        home = guard.git_dir / CHECKS_HOME
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        view = self._view(guard, env, home, Path(tempfile.mkdtemp(dir=home)), MountKind.READ)
        return replace(self._sandbox(view), writable=())

    def git_wrapper(self, guard: Guard, env: Mapping[str, str]) -> tuple[str, ...]:
        """What the daemon's own git calls in a role's worktree start with."""
        view = self._base(env)
        view.place(MountKind.EMPTY, view.home)
        view.place(MountKind.LINK, view.home / ".gitconfig", self._repository.users_config)
        self._repository.show(view, guard)
        self._repository.allow_commits(view, guard)
        self._repository.show_submodule_sources(view)
        unset = os.environ.keys() - credentials.withheld(os.environ).keys()
        options = [word for name in (*unset, "TMPDIR") for word in ("--unsetenv", name)]
        options += ["--setenv", "GIT_CONFIG_NOSYSTEM", "1", "--setenv", "HOME", str(view.home)]
        # There is no key inside to sign a batch's merge with.
        options += ["--setenv", "GIT_CONFIG_PARAMETERS", "'commit.gpgSign=false'"]
        return bubblewrap.prefix([*view.arguments(), *options], guard.worktree)

    def _role_view(self, guard: Guard, env: Mapping[str, str]) -> tuple[View, Path]:
        folder = self._repository.role_folder(guard.worktree)
        view = self._view(guard, env, folder / "home", folder / "caches")
        self._repository.allow_commits(view, guard)
        self._repository.keep_own_refs(view, folder)
        self._repository.protect_objects(view, guard)
        return view, folder

    def _view(
        self,
        guard: Guard,
        env: Mapping[str, str],
        home: Path,
        kept: Path,
        listed_as: MountKind = MountKind.WRITE,
    ) -> View:
        view = self._base(env)
        for path in self._writable:
            view.show(path, listed_as)
        for path in self._obeyed:
            view.show(path)
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        view.place(MountKind.WRITE, view.home, home)
        include = gitconfig.quoted(str(self._repository.users_config))
        Folder(home).remove(".gitconfig")
        Folder(home).write(".gitconfig", f"[include]\n\tpath = {include}\n")
        toolchains.copy_settings(view.home, home)
        self._provide_caches(view, kept)
        environments = self.location.common_dir / "forge-tui" / "environments"
        environments.mkdir(exist_ok=True)
        view.place(MountKind.READ, environments)
        self._repository.show(view, guard)
        return view

    def _provide_caches(self, view: View, kept: Path) -> None:
        names = {path.rpartition("/")[2] for path in self._tracked}
        caches.keep_caches(view, kept)
        caches.guide_pnpm(view, names, self._writable)
        lenders = caches.borrow(view, kept, names, self._repository.folder / "lent")
        if kept not in self._filled:
            self._filled.add(kept)
            for lender in lenders:
                lender.lend()

    def _sandbox(self, view: View) -> Sandbox:
        keys = Path(os.environ.get("GNUPGHOME") or view.home / ".gnupg").resolve()
        signs = {entry.key for entry in self._config} & {"commit.gpgsign", "tag.gpgsign"}
        writable = [path.resolve() for path in self._writable]
        return Sandbox(view, writable, [] if within(keys, writable) else [(key, "false") for key in signs])

    def _base(self, env: Mapping[str, str]) -> View:
        """What every sandbox of the project reads. A role's helpers, in git's folder, are no part."""
        path = (entry for entry in env.get("PATH", "").split(os.pathsep) if not self._is_in_git(entry))
        read = {name: env[name] for name in (*_SURVEYED, *toolchains.VARIABLES) if name in env}
        read["PATH"] = os.pathsep.join(path)
        if (key := frozenset(read.items())) not in self._bases:
            self._bases[key] = self._survey(read)
        return self._bases[key].copy()

    def _is_in_git(self, folder: str) -> bool:
        return within(Path(folder), {self.location.common_dir})

    def _survey(self, env: Mapping[str, str]) -> View:
        location, home = self.location, Path(env.get("HOME") or Path.home())
        if home.resolve() == Path("/"):
            raise ConfigError('HOME is "/", so a sandbox cannot have a private one. Set HOME to a folder.')
        view = self._limits(home.resolve())
        view.follow(home)
        toolchains.show_system(view)
        toolchains.show_tools(view, env)
        view.show(location.root)
        tools = toolchains.Tools(view, env)
        for name in _BORROWED:
            tools.installation(location.root / name)
        git_folder = Path(env.get("XDG_CONFIG_HOME") or home / ".config", "git")
        for path in (git_folder / "ignore", git_folder / "attributes", *gitconfig.named_paths(self._config)):
            tools.installation(location.root / path)
        for hook in user_hooks(location)[1].glob("*"):
            # An agent may have written a committed hook, which therefore must not choose what is shown.
            if (
                os.path.relpath(hook.resolve(), location.root) not in self._tracked
                and hook.suffix != ".sample"
            ):
                tools.hook(hook)
        return view

    def _limits(self, home: Path) -> View:
        location, blank = self.location, self._repository.folder / "blank"
        if not blank.exists():
            write_atomically(blank, "")
        secrets = credentials.paths(Path.home().resolve(), os.environ) | set(self.hidden)
        files = gitconfig.secret_files(self._config)
        # A file in the checkout is covered in place, so that the checkout stays one folder.
        ours = {path for path in files if within(path, [location.root, location.common_dir])}
        # The operator's own checkout may lie among the roles' worktrees.
        among = location.root.is_relative_to(location.worktrees)
        others = [path for path in location.worktrees.glob("*") if not location.root.is_relative_to(path)]
        sealed = {
            *(others if among else [location.worktrees]),
            location.common_dir,
            location.root / ".swarmforge",
            *ours,
        }
        sealed |= {self.sockets, scratch_home()}
        hooks = [location.root / path for path in gitconfig.named_paths(self._config)]
        fixed = {path.resolve() for path in (location.root, *toolchains.our_own(), *hooks)}
        fixed |= self._obeyed
        sealed = {path.resolve() for path in sealed}
        return View(home, blank, secrets | (files - ours), sealed, fixed, set(self._untrusted))

    @cached_property
    def _repository(self) -> Repository:
        return repository_of(self.location)

    @cached_property
    def _config(self) -> list[ConfigEntry]:
        return self._repository.copy()

    @cached_property
    def _writable(self) -> list[Path]:
        return list(listed(self.location.root, self.paths).values())

    @cached_property
    def _obeyed(self) -> set[Path]:
        """The agent CLIs' settings that lie below a listed folder. One that is listed itself is left open."""
        folders = {path.resolve() for path in self._writable}
        named = (path.resolve() for path in logins.obeyed(Path.home(), os.environ)) if folders else ()
        return {path for path in named if within(path, folders)} - folders

    @cached_property
    def _tracked(self) -> dict[str, str]:
        """The mode of each tracked path."""
        return listing.tracked(Git(self.location.root))

    @cached_property
    def _untrusted(self) -> set[Path]:
        """Agents write these, or wrote them in a commit that has landed."""
        root = self.location.root
        found = {self.location.worktrees, scratch_home(), self._repository.folder}
        for path, mode in self._tracked.items():
            if mode == "120000":
                found.add(root / path)
            elif path.partition("/")[0] in _BORROWED:
                found.add(root / path.partition("/")[0])
        # The checkout itself is never writable, whatever is listed.
        return found | ({path.resolve() for path in self._writable} - {root})
