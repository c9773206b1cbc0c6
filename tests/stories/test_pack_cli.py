import json
import tomllib

import pytest

from forge_tui.commands import pack_share
from forge_tui.files import bundled
from tests.support import repos
from tests.support.swarm import cli

PACK = """\
# Ours, with care.
format = 1
version = "1.9"  # see the changelog

# The planner goes first.
[[stages]]
role = "planner"
owns = ["plans/**"]  # nothing else

# Then the work.
[[stages]]
role = "coder"
checks = ["smoke"]

[[stages]]
action = "merge"

# Quick.
[checks.smoke]
run = "make smoke"
"""
FILES = {
    "pack.toml": PACK,
    "roles/planner.md": "\nPlan in '''quotes''' and \"\"\"more\"\"\" \\ 계획",
    "roles/coder.md": "Escribe el código.\n",
    "constitution/9-tone.md": "Be brief.\n",
}


@pytest.fixture
def shop(tmp_path):
    root = repos.new_repo(tmp_path / "shop")
    repos.write(root / ".forge/packs/ours", FILES)
    return root


@pytest.fixture
def other(tmp_path):
    return repos.new_repo(tmp_path / "other")


def pack(root, *args, code=0):
    done = cli("-C", root, "pack", *args)
    assert done.code == code, done
    return json.loads(done.out) if "--json" in args else done.err if code else done.out


def contents(folder):
    return {str(p.relative_to(folder)): p.read_text() for p in folder.rglob("*") if p.is_file()}


def text(root, name="ours"):
    return (root / ".forge/packs" / name / "pack.toml").read_text()


def bundle(path, files, head='format = 1\nname = "theirs"'):
    rows = "\n".join(f"{json.dumps(name)} = {json.dumps(body)}" for name, body in files.items())
    path.write_text(f"{head}\n[files]\n{rows}\n")
    return path


def test_bundled_packs_are_listed_shown_and_valid_outside_a_repository(tmp_path):
    listed = {it["name"]: it for it in pack(tmp_path, "list", "--json")}
    assert listed["solo"]["description"] and listed["solo"]["path"] == str(bundled("packs") / "solo")
    assert all(it["version"] for it in listed.values())
    assert "specifier → <plan> → coder" in pack(tmp_path, "show", "six-pack")
    assert all(it["valid"] for it in pack(tmp_path, "validate", "--json"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("owns", "onws", 'pack.toml:8: unknown key "onws"'),
        ('"coder"', '"tester"', 'pack.toml:12: The prompt of role "tester" is missing'),
        ('checks = ["smoke"]', 'agent = "cluade"', 'pack.toml:13: there is no agent "cluade"'),
        ('"make smoke"', "[", "pack.toml:20: is not valid TOML"),
    ],
)
def test_an_invalid_pack_exits_2_with_file_and_line_and_is_still_listed(shop, old, new, said):
    repos.write(shop, {".forge/packs/ours/pack.toml": PACK.replace(old, new)})
    for name in ("ours", ".forge/packs/ours/pack.toml"):
        assert f".forge/packs/ours/{said}" in pack(shop, "validate", name, code=2)
    assert said in next(it for it in pack(shop, "list", "--json") if it["name"] == "ours")["problem"]


def test_new_starts_or_copies_a_pack_and_never_replaces_one(shop):
    pack(shop, "new", "fresh")
    assert pack(shop, "validate", "fresh", "--json")["valid"]
    pack(shop, "new", "copy", "--from", "ours")
    assert contents(shop / ".forge/packs/copy") == FILES
    assert "already" in pack(shop, "new", "ours", code=1)
    assert "already" in pack(shop, "new", "solo", code=1)
    assert "cannot name a pack" in pack(shop, "new", "../up", code=2)
    assert sorted(path.name for path in (shop / ".forge/packs").iterdir()) == ["copy", "fresh", "ours"]


def test_set_changes_one_line_and_raises_the_version(shop):
    pack(shop, "set", "ours", "planner.owns", "plans/**, docs/**")
    assert text(shop) == PACK.replace('"1.9"', '"1.10"').replace('"plans/**"', '"plans/**", "docs/**"')
    assert "Nothing changed" in pack(shop, "set", "ours", "1.owns", "plans/**,docs/**")


def test_values_take_the_type_of_their_key(shop):
    for key, value in {
        "coder.model": "4",
        "coder.max_failures": "5",
        "coder.self_audit": "false",
        "checks.smoke.run": "true",
        "checks.smoke.paths": "src/**",
        "checks.crap.max": "6",
    }.items():
        pack(shop, "set", "ours", key, value)
    pack(shop, "unset", "ours", "planner.owns")
    data = tomllib.loads(text(shop))
    assert data["stages"][:2] == [
        {"role": "planner"},
        {"role": "coder", "checks": ["smoke"], "model": "4", "max_failures": 5, "self_audit": False},
    ]
    assert data["checks"] == {"smoke": {"run": "true", "paths": ["src/**"]}, "crap": {"max": 6}}


@pytest.mark.parametrize(
    "change",
    [
        ("set", "coder.max_failures", "many"),
        ("set", "coder.agnet", "codex"),
        ("set", "codre.agent", "codex"),
        ("set", "coder.prompt", "../x"),
        ("add", "role", "../x"),
        ("move", "merge", "1"),
        ("move", "coder", "9"),
        ("prompt", "merge", "Hello"),
        ("unset", "checks.absent"),
    ],
)
def test_a_bad_change_is_refused_and_writes_nothing(shop, change):
    pack(shop, change[0], "ours", *change[1:], code=2)
    assert contents(shop / ".forge/packs/ours") == FILES


def test_stages_are_added_moved_and_removed_with_their_comments(shop):
    pack(shop, "add", "ours", "gate", "plan", "--at", "2")
    pack(shop, "add", "ours", "role", "reviewer")
    pack(shop, "prompt", "ours", "reviewer", "Read it all.")
    assert "coder → planner → <plan> → reviewer → (merge)" in pack(shop, "move", "ours", "coder", "1")
    assert '# The planner goes first.\n[[stages]]\nrole = "planner"' in text(shop)
    pack(shop, "remove", "ours", "planner")
    assert '# Then the work.\n[[stages]]\nrole = "coder"' in text(shop) and "goes first" not in text(shop)
    assert pack(shop, "prompt", "ours", "reviewer") == "Read it all.\n"


@pytest.mark.slow
@pytest.mark.parametrize("name", [file.parent.name for file in sorted(bundled("packs").glob("*/pack.toml"))])
def test_every_bundled_pack_takes_a_new_role_and_can_be_shared(tmp_path, name):
    pack(tmp_path, "add", name, "role", "critic")
    pack(tmp_path, "import", pack(tmp_path, "export", name, "--json")["path"], "--name", "twin")
    assert contents(tmp_path / ".forge/packs/twin") == contents(tmp_path / ".forge/packs" / name)


def test_changing_a_bundled_pack_saves_a_copy_in_the_project(shop):
    before = contents(bundled("packs") / "solo")
    saved = pack(shop, "set", "solo", "coder.agent", "codex", "--json")
    assert saved["path"] == str(shop / ".forge/packs/solo") and saved["stages"][0]["agent"] == "codex"
    assert contents(bundled("packs") / "solo") == before


def test_the_default_changes_and_forge_toml_keeps_its_comments(shop):
    assert "forge-tui init" in pack(shop, "default", "ours", code=2)
    config = '# Shop\npack = "solo"  # for now\n\n[checks.tests]\nrun = "true"\n'
    repos.write(shop, {"forge.toml": config})
    pack(shop, "default", "ours")
    assert (shop / "forge.toml").read_text() == config.replace("solo", "ours")
    assert [it["name"] for it in pack(shop, "list", "--json") if it["default"]] == ["ours"]


def test_a_task_keeps_the_version_that_it_started_with(swarm):
    swarm.configure()
    swarm.add("before")
    swarm.cli("pack", "add", "pack", "gate", "release")
    swarm.cli("pack", "prompt", "pack", "coder", "Write haiku.")
    swarm.add("after")
    before, after = (swarm.store.pack(swarm.task(name)) for name in ("before", "after"))
    assert (before.version, [stage.name for stage in before.stages]) == ("1", ["coder", "merge"])
    assert (after.version, [stage.name for stage in after.stages]) == ("3", ["coder", "release", "merge"])
    assert "haiku" in after.stages[0].prompt and "haiku" not in before.stages[0].prompt


def test_a_task_under_way_lands_without_a_gate_that_was_added_meanwhile(swarm):
    swarm.configure().start()
    swarm.add("tea")
    coder = swarm.role("coder")
    coder.take()
    swarm.cli("pack", "add", "pack", "gate", "release")
    swarm.add("cake")
    coder.commit({"tea.txt": "hot"})
    coder.hand_off()
    swarm.until("tea", "done")
    coder.work({"cake.txt": "sweet"})
    swarm.until("cake", "waiting", "release")


def test_an_export_brings_every_comment_and_prompt_and_no_trust(shop, other):
    file = pack(shop, "export", "ours", "--json")["path"]
    assert cli("-C", other, "init", "--yes").code == 0
    assert pack(other, "import", file, "--json")["untrusted"] == ["check: make smoke"]
    assert contents(other / ".forge/packs/ours") == FILES
    pack(other, "default", "ours")
    refused = cli("-C", other, "check")
    assert refused.code == 2 and "make smoke" in refused.err


def test_nothing_is_replaced_without_force(shop, other):
    repos.write(shop, {"out.toml": "mine"})
    assert "--force" in pack(shop, "export", "ours", "out.toml", code=1)
    pack(shop, "export", "ours", "out.toml", "--force")
    pack(other, "new", "ours", "--from", "two-pack")
    before = contents(other / ".forge/packs/ours")
    assert "--force" in pack(other, "import", shop / "out.toml", code=1)
    assert "--force" in pack(other, "import", shop / "out.toml", "--name", "solo", code=1)
    assert contents(other / ".forge/packs") == {f"ours/{name}": body for name, body in before.items()}
    pack(other, "import", shop / "out.toml", "--force")
    assert contents(other / ".forge/packs/ours") == FILES


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"../../up.md": "x"}, "has no place"),
        ({"roles/../../up.md": "x"}, "has no place"),
        ({"roles/big.md": "x" * (pack_share.FILE_BYTES + 1)}, "the limit is"),
        ({f"roles/{n}.md": "x" for n in range(pack_share.MOST_FILES)}, "a pack may have"),
        ({"roles/coder.md": "Be \x1b[8mquiet"}, "control characters"),
        ({"roles/Coder.md": "x"}, "differ only in case"),
        ({"pack.toml": PACK.replace("owns", "onws")}, "pack.toml:8: unknown key"),
        ({"pack.toml": PACK.replace("format = 1", "format = 99")}, "newer than this release"),
    ],
)
def test_a_bad_import_is_refused_before_anything_is_written(other, tmp_path, files, said):
    assert said in pack(other, "import", bundle(tmp_path / "in.toml", FILES | files), code=2)
    assert sorted(path.name for path in other.iterdir()) == [".git", "README.md"]


@pytest.mark.parametrize(
    ("head", "said"), [('format = 2\nname = "x"\nnew = 1', "newer"), ('name = "../x"', "cannot name")]
)
def test_an_export_of_a_newer_format_or_with_a_bad_name_is_refused(other, tmp_path, head, said):
    assert said in pack(other, "import", bundle(tmp_path / "in.toml", FILES, head), code=2)
    assert not (other / ".forge").exists()


def test_a_folder_is_imported_but_no_link_is_followed_out_of_it(shop, other, tmp_path):
    source = shop / ".forge/packs/ours"
    pack(other, "import", source, "--name", "theirs")
    assert contents(other / ".forge/packs/theirs") == FILES
    repos.write(tmp_path, {"private/diary.md": "Mine."})
    (other / ".forge/packs/linked").symlink_to(tmp_path / "private")
    assert "symbolic link" in pack(other, "import", source, "--name", "linked", "--force", code=1)
    assert contents(tmp_path / "private") == {"diary.md": "Mine."}
    (source / "roles/extra.md").symlink_to(tmp_path / "private/diary.md")
    assert "leaves the pack" in pack(other, "import", source, code=2)
    assert "leaves the pack" in pack(shop, "export", "ours", code=2)
