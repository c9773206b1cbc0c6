"""How to launch and read one agent CLI. A backend is data: bundled TOML, or `[agents.NAME]`."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from forge_tui.agents.definition import Definition, Patterns
from forge_tui.agents.hosts import HOST_KEYS, BackendHosts, read_backend_hosts
from forge_tui.agents.records import RecordPlaces, read_records
from forge_tui.config.table import Table
from forge_tui.errors import suggest
from forge_tui.pipeline.permissions import Permissions

FORMAT = 1
_FOLDER = Path(__file__).with_name("backends")
_LAYER_KEYS = ("args", "env", "files")
_CONDITIONS = (
    *(mode.value for mode in Permissions),
    *("feedback", "fallback", "memory", "tool", "command", "file-command", "cache", "trusted", "fenced"),
)
_SIGN_KEYS = (
    *("idle", "working", "blocked", "limited", "footer"),
    *("input_box", "placeholder", "started", "working_title", "blocked_title", "trust_dialog"),
    "resumes_itself",
)
_KEYS = (
    *("format", "extends", "tested", "command", "model", "new_session", "resume", "when"),
    *("pass_env", "billing_variables", "interrupt_keys", "newline", "submit_delay", "stop_hook"),
    *("home", "record", "status_file", "session_field", "side_sessions", "side_record", "usage"),
    *("tested_version", "version_args", "pass_env_with", "billing_switches", "notes"),
    *HOST_KEYS,
    *_LAYER_KEYS,
    *_SIGN_KEYS,
)


@dataclass(frozen=True)
class Layer:
    """What one condition adds to a launch. A table in `env` or `files` is written as JSON or TOML."""

    args: tuple[str, ...]
    env: Mapping[str, Any]
    files: Mapping[str, Any]

    @property
    def is_empty(self) -> bool:
        return not (self.args or self.env or self.files)


@dataclass(frozen=True)
class Signs:
    """What each state looks like on the screen and in the pane's title."""

    idle: Patterns
    working: Patterns
    blocked: Patterns
    limited: Patterns
    footer: Patterns
    input_box: Patterns
    placeholder: Patterns
    started: Patterns
    working_title: Patterns
    blocked_title: Patterns
    trust_dialog: Patterns = ()
    resumes_itself: Patterns = ()
    """A line under the prompt which says that the CLI will go on when its usage limit ends."""


@dataclass(frozen=True)
class Backend:
    name: str
    command: tuple[str, ...]
    tested: bool
    bundled: bool
    """It is a bundled CLI, or extends one."""
    model: tuple[str, ...]
    new_session: tuple[str, ...]
    resume: tuple[str, ...]
    always: Layer
    when: Mapping[str, Layer]
    pass_env: tuple[str, ...]
    billing_variables: tuple[str, ...]
    interrupt_keys: tuple[str, ...]
    """Empty when none is known: Ctrl-C would end many a program, and not just its turn."""
    newline: bytes
    submit_delay: float
    has_stop_hook: bool
    has_mcp: bool
    session_field: tuple[str, ...]
    side_sessions: Patterns
    """Hook payloads that come from a conversation of the CLI's own, and not from the role's."""
    signs: Signs
    records: RecordPlaces
    tested_version: str = ""
    """The release of the CLI that this definition was run against."""
    version_args: tuple[str, ...] = ()
    """What makes the program print its version. Without them, it is never asked."""
    cli: str = ""
    """The name of the backend that it extends in the end, or else its own."""
    pass_env_with: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Names or globs that are inherited only while another variable is switched on."""
    billing_switches: tuple[str, ...] = ()
    """Variables that change billing and are inherited all the same, because they choose the provider."""
    notes: tuple[str, ...] = ()
    """What `doctor` tells everybody who uses this CLI."""
    hosts: BackendHosts = field(default_factory=BackendHosts)

    @property
    def takes_model(self) -> bool:
        return bool(self.model) or any("{model}" in word for word in (*self.command, *self.always.args))

    @property
    def program(self) -> str:
        return self.command[0]


def load_backends(custom: Mapping[str, Table]) -> Mapping[str, Backend]:
    """The bundled backends and the `[agents.NAME]` tables, by name. The tables are checked here."""
    return _Backends({name: _read(name, _stack(name, custom)) for name in custom})


class _Backends(Mapping[str, Backend]):
    """Reads a bundled backend when it is first used. A project uses one or two of them."""

    def __init__(self, custom: dict[str, Backend]) -> None:
        self._loaded, self._names = custom, dict.fromkeys((*_bundled_names(), *custom))

    def __getitem__(self, name: str) -> Backend:
        if name not in self._loaded and name in self._names:
            self._loaded[name] = _read(name, (_bundled(name),))
        return self._loaded[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


@functools.cache
def _bundled_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in _FOLDER.glob("*.toml")))


@functools.cache
def _bundled(name: str) -> Table:
    return Table.read(_FOLDER / f"{name}.toml", f"{_FOLDER.name}/{name}.toml")


def _stack(name: str, custom: Mapping[str, Table], seen: tuple[str, ...] = ()) -> tuple[Table, ...]:
    bundled = _bundled_names()
    if name not in custom:
        return (_bundled(name),)
    table = custom[name]
    parent = table.word("extends", name)
    if parent == name and name in bundled:
        return (table, _bundled(name))
    if "extends" not in table:
        return (table,)
    if parent in (*seen, name):
        raise table.error("extends", f'"extends" goes in a circle: {" → ".join((*seen, name, parent))}.')
    if parent not in custom and parent not in bundled:
        hint = suggest(parent, {*bundled, *custom} - {name})
        raise table.error("extends", f'there is no agent "{parent}" to extend{table.where}. {hint}')
    return (table, *_stack(parent, custom, (*seen, name)))


def _read(name: str, tables: tuple[Table, ...]) -> Backend:
    data = Definition(tables)
    data["format"].format(FORMAT)
    data.only(_KEYS)
    bundled = Path(tables[-1].source).parent == Path(_FOLDER.name)
    when = data.section("when")
    when.only(_CONDITIONS)
    for condition in _CONDITIONS:
        when.section(condition).only(_LAYER_KEYS)
    # A table that names another program does not inherit what is known about the first one's versions.
    program = Definition(tables[: tables.index(data["command"]) + 1])
    return Backend(
        name=name,
        command=_command(data),
        tested=data.flag("tested"),
        bundled=bundled,
        model=data.texts("model"),
        new_session=data.texts("new_session"),
        resume=data.texts("resume"),
        always=_layer(data),
        when={condition: _layer(when.section(condition)) for condition in _CONDITIONS},
        pass_env=tuple(name for table in tables for name in table.words("pass_env")),
        billing_variables=data.texts("billing_variables"),
        interrupt_keys=data.texts("interrupt_keys", ["Escape"] if bundled else []),
        newline=data.text("newline", "\n").encode(),
        submit_delay=data["submit_delay"].number("submit_delay", 0.3 if bundled else 0.05, most=10),
        has_stop_hook=data.flag("stop_hook"),
        has_mcp="memory" in when,
        session_field=data.one_or_more("session_field", ["session_id"]),
        side_sessions=data.patterns("side_sessions"),
        signs=_signs(data),
        records=read_records(data),
        tested_version=program.text("tested_version"),
        version_args=program.texts("version_args"),
        cli=Path(tables[-1].source).stem if bundled else name,
        pass_env_with={
            name: data.section("pass_env_with").texts(name) for name in data.entries("pass_env_with")
        },
        billing_switches=data.texts("billing_switches"),
        notes=data.texts("notes"),
        hosts=read_backend_hosts(data),
    )


def _command(data: Definition) -> tuple[str, ...]:
    table = data["command"]
    table.require("command")
    command = table.texts("command")
    if not command or not command[0].strip():
        raise table.error("command", f'"command"{table.where} names no program. Write it as ["my-agent"].')
    return command


def _signs(data: Definition) -> Signs:
    signs = Signs(**{key: data.patterns(key) for key in _SIGN_KEYS})
    table = data["input_box"]
    if any("text" not in pattern.groupindex for pattern in signs.input_box):
        raise table.error("input_box", f'"input_box"{table.where} needs a group (?P<text>...).')
    if not signs.idle and not signs.input_box:
        table = data["idle"]
        problem = f"\"idle\" is missing{table.where}. Add the pattern of its empty prompt, such as '^>$'."
        raise table.error(None, problem)
    nearest = next(
        table for table in data.tables if "idle" in table or "input_box" in table or "started" in table
    )
    # Whoever describes the prompt anew is looking at another screen than the one that `started` knows.
    return signs if "started" in nearest else replace(signs, started=())


def _layer(data: Definition) -> Layer:
    for key in ("env", "files"):
        section = data.section(key)
        for name, value in data.entries(key).items():
            if not isinstance(value, Mapping):
                section.text(name)
    # Arguments add up, so that a flag of the user's never drops the hooks or the permissions.
    args = tuple(arg for table in reversed(data.tables) for arg in table.texts("args"))
    return Layer(args, data.entries("env"), data.entries("files"))
