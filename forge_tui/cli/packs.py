"""The `pack` commands, which list, validate, change and share packs."""

import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from forge_tui.cli.layout import table
from forge_tui.cli.registry import Invocation, argument, command, text_or_stdin, warn, write
from forge_tui.commands import pack_edit, pack_save, pack_share, packs
from forge_tui.commands.packs import PackDraft
from forge_tui.config.packs import FILE, find_pack, known_packs
from forge_tui.errors import ConfigError
from forge_tui.pipeline.pack import Pack, StageKind
from forge_tui.repo.location import NotARepository
from forge_tui.text import one_line

_NAME = argument("name", help="a pack's name, or its folder")
_STAGE = argument("stage", help="a stage's name, or its position from 1")
_KEY = argument("key", help="KEY, STAGE.KEY or checks.NAME.KEY")


def _root(call: Invocation) -> Path:
    try:
        return call.workspace.root
    except NotARepository:
        return call.folder.resolve()


def _named(call: Invocation, name: str) -> str:
    """Resolves a pack's name or path. A path starts where the command runs, and may name the pack.toml."""
    path = call.folder / name
    folder = path.parent if path.name == FILE else path
    return (
        str(folder.resolve()) if name not in known_packs(_root(call)) and (folder / FILE).exists() else name
    )


def _shape(name: str, folder: Path, pack: Pack | None) -> dict[str, object]:
    return {
        "name": name,
        "version": pack and pack.version,
        "description": pack and pack.description,
        "path": str(folder),
        "bundled": packs.is_bundled(folder),
        "stages": pack and [{**asdict(stage), "prompt": stage.prompt or None} for stage in pack.stages],
        "checks": pack and pack.checks,
    }


def _written(call: Invocation, verb: str, pack: Pack, folder: Path) -> None:
    try:
        waiting = pack_save.untrusted(call.workspace, pack)
    except NotARepository:
        waiting = []
    lines = [
        f"{verb} {pack.name}, version {pack.version}, in {packs.shown(folder, _root(call))}.",
        f"  {packs.picture(pack.stages)}",
    ]
    if waiting:
        lines += ["None of these runs until `forge-tui trust`:", *(f"  {one_line(x)}" for x in waiting)]
    call.report(_shape(pack.name, folder, pack) | {"untrusted": waiting}, "\n".join(lines))


def _save(call: Invocation, verb: str, draft: PackDraft) -> None:
    root = _root(call)
    saved = pack_save.save(root, draft)
    pack = packs.parse_draft(saved, packs.config_at(root))
    if draft.changed:
        _written(call, verb, pack, saved.home)
    else:
        call.report(
            _shape(pack.name, find_pack(_named(call, call.args.name), root), pack), "Nothing changed."
        )


def _open(call: Invocation) -> PackDraft:
    return packs.open_draft(_root(call), _named(call, call.args.name))


def _change_stage(call: Invocation, change: Callable[[PackDraft, int], PackDraft]) -> None:
    draft = _open(call)
    _save(call, "Saved", change(draft, pack_edit.find_stage(draft, call.args.stage)))


@command("pack list", "List the bundled packs and the project's own.", reads_only=True)
def listing(call: Invocation) -> None:
    found = packs.listing(_root(call))
    data = [
        _shape(it.name, it.path, it.pack)
        | {"stages": it.pack and [stage.name for stage in it.pack.stages]}
        | {"default": it.default, "problem": it.problem or None}
        for it in found
    ]
    rows = (
        (
            it.name + " (default)" * it.default,
            it.pack and it.pack.version,
            "bundled" if it.bundled else "project",
            it.pack.description if it.pack else f"INVALID: {it.problem}",
        )
        for it in found
    )
    call.report(data, table(("pack", "version", "from", "description"), rows))


@command("pack show", "Show a pack's stages.", _NAME, reads_only=True)
def show(call: Invocation) -> None:
    root, name = _root(call), _named(call, call.args.name)
    pack, folder = packs.validate(root, name), find_pack(name, root)
    rows = (
        (
            n,
            it.kind,
            it.name,
            " ".join(filter(None, (it.agent, it.model))) or None,
            ", ".join(it.checks) or None,
        )
        for n, it in enumerate(pack.stages, 1)
    )
    parts = (
        f"{pack.name}, version {pack.version}, in {packs.shown(folder, root)}\n{pack.description}".strip(),
        packs.picture(pack.stages),
        table(("#", "kind", "name", "agent", "checks"), rows),
        "\n".join(f"{it.name} {words}." for it in pack.stages for words in packs.data_flow(it)),
    )
    call.report(_shape(pack.name, folder, pack), "\n\n".join(filter(None, parts)))


@command(
    "pack validate",
    "Check a pack, or every pack. Exit 2 if one is invalid.",
    argument("name", nargs="?", help="a pack's name, or its folder"),
    reads_only=True,
)
def validate(call: Invocation) -> int:
    root, data, lines = _root(call), [], []
    config = packs.config_at(root)
    for name in [_named(call, call.args.name)] if call.args.name else [it.name for it in packs.listing(root)]:
        try:
            pack = packs.validate(root, name)
        except ConfigError as error:
            warn(f"forge-tui: {error}")
            data.append({"name": Path(name).name, "valid": False, "problem": str(error), "notes": []})
            continue
        notes = packs.notes(pack, config)
        data.append({"name": pack.name, "valid": True, "problem": None, "notes": notes})
        lines += [f"{pack.name} is valid.", *(f"  Note: {note}" for note in notes if call.args.name)]
    call.report(data[0] if call.args.name else data, "\n".join(lines))
    return 0 if all(it["valid"] for it in data) else ConfigError.exit_code


@command(
    "pack new",
    "Start a pack in .forge/packs/NAME.",
    argument("name"),
    argument("--from", dest="source", metavar="PACK", help="copy this pack"),
)
def new(call: Invocation) -> None:
    source = call.args.source and _named(call, call.args.source)
    _save(call, "Created", pack_save.new_draft(_root(call), call.args.name, source))


@command(
    "pack export",
    "Write a pack as one file to share.",
    _NAME,
    argument("file", nargs="?", help="NAME.pack.toml unless given; - is standard output"),
    argument("--force", action="store_true", help="replace a different file"),
)
def export(call: Invocation) -> None:
    pack, text = pack_share.export_text(_root(call), _named(call, call.args.name))
    if call.args.file == "-":
        write(text, sys.stdout)
        return
    file = (call.folder / (call.args.file or pack_share.file_name(pack.name))).absolute()
    pack_share.write_export(file, text, force=call.args.force)
    call.report({"name": pack.name, "version": pack.version, "path": str(file)}, f"Wrote {file}.")


@command(
    "pack import",
    "Take in an exported pack or a pack's folder. Its commands are not trusted.",
    argument("file"),
    argument("--name", help="keep it under this name"),
    argument("--force", action="store_true", help="replace a pack of the same name"),
)
def take_in(call: Invocation) -> None:
    source = call.folder / call.args.file
    _written(
        call, "Imported", *pack_share.import_pack(_root(call), source, call.args.name, force=call.args.force)
    )


@command("pack default", "Make a pack the project's default.", _NAME)
def default(call: Invocation) -> None:
    root, name = _root(call), _named(call, call.args.name)
    pack = pack_save.make_default(root, packs.shown(Path(name), root))
    _written(call, "New tasks use", pack, find_pack(name, root))


@command("pack set", "Change a setting.", _NAME, _KEY, argument("value", help="a list is a,b or TOML"))
def set_value(call: Invocation) -> None:
    draft = _open(call)
    _save(
        call, "Saved", pack_edit.set_value(draft, *pack_edit.find_key(draft, call.args.key), call.args.value)
    )


@command("pack unset", "Return a setting to its default; checks.NAME removes a check.", _NAME, _KEY)
def unset(call: Invocation) -> None:
    draft = _open(call)
    match call.args.key.split("."):
        case ["checks", check]:
            _save(call, "Saved", pack_edit.remove_check(draft, check))
        case _:
            _save(call, "Saved", pack_edit.set_value(draft, *pack_edit.find_key(draft, call.args.key), ""))


@command(
    "pack add",
    "Add a stage.",
    _NAME,
    argument("kind", choices=[kind.value for kind in StageKind]),
    argument("stage", help="its name"),
    argument("--at", type=int, metavar="POSITION", help="from 1; before the closing actions unless given"),
)
def add(call: Invocation) -> None:
    index = None if call.args.at is None else call.args.at - 1
    _save(call, "Saved", pack_edit.add_stage(_open(call), StageKind(call.args.kind), call.args.stage, index))


@command("pack remove", "Remove a stage.", _NAME, _STAGE)
def remove(call: Invocation) -> None:
    _change_stage(call, pack_edit.remove_stage)


@command("pack move", "Move a stage.", _NAME, _STAGE, argument("position", type=int, help="from 1"))
def move(call: Invocation) -> None:
    _change_stage(call, lambda draft, index: pack_edit.move_stage(draft, index, call.args.position - 1))


@command(
    "pack prompt",
    "Print a role's own prompt, or replace it.",
    _NAME,
    _STAGE,
    argument("text", nargs="?", help="the new prompt; - reads standard input"),
)
def prompt(call: Invocation) -> None:
    if call.args.text is not None:
        text = text_or_stdin(call.args.text)
        _change_stage(call, lambda draft, index: pack_edit.set_prompt(draft, index, text))
        return
    draft = _open(call)
    path = pack_edit.prompt_path(draft, pack_edit.find_stage(draft, call.args.stage))
    call.report({"path": path, "text": draft.files.get(path)}, draft.files.get(path, "").rstrip())
