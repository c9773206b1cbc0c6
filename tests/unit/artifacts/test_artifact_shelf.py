import hashlib
from dataclasses import replace

import pytest

from forge_tui.artifacts import File, export, get, keep, kind, listing, read, read_text
from forge_tui.errors import ForgeError

PLAN = File("plans/a.md", b"# Plan\0\xff password=hunter2")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "blobs"


@pytest.fixture
def plan(store, folder, task):
    return keep(store, folder, task, "planner", "c1", [PLAN])[0]


def test_keeping_twice_adds_nothing_and_equal_bytes_are_stored_once(store, folder, task, plan):
    assert keep(store, folder, task, "planner", "c1", [PLAN]) == [plan]
    (reworked,) = keep(store, folder, task, "planner", "c2", [PLAN])
    assert listing(store) == listing(store, task) == [plan, reworked]
    assert [path.name for path in folder.glob("*/*")] == [hashlib.sha256(PLAN.content).hexdigest()]
    assert [(event.kind, event.commit) for event in store.audit.after(0)] == [
        ("artifact", "c1"),
        ("artifact", "c2"),
    ]
    wanted = {
        "id": "1",
        "task": "refunds",
        "stage": "planner",
        "path": "plans/a.md",
        "size": len(PLAN.content),
    }
    assert get(store, "1").as_json().items() >= wanted.items()
    with pytest.raises(ForgeError, match="no artifact"):
        get(store, "9" * 30)


def test_bytes_are_exact_and_text_is_safe_to_show(folder, plan):
    assert read(folder, plan) == PLAN.content
    assert read_text(folder, plan) == "# Plan\ufffd password=[masked]"


def test_a_damaged_blob_is_noticed_and_keeping_again_repairs_it(store, folder, task, plan):
    (blob,) = folder.glob("*/*")
    blob.unlink()
    blob.write_text("forged")
    with pytest.raises(ForgeError, match="no longer matches its hash"):
        read(folder, plan)
    keep(store, folder, task, "planner", "c1", [PLAN])
    assert read(folder, plan) == PLAN.content


def test_export_overwrites_only_when_told(folder, plan, tmp_path):
    target = export(folder, plan, tmp_path / "to")
    assert target == export(folder, plan, tmp_path / "to") == tmp_path / "to/plans/a.md"
    target.write_text("mine")
    with pytest.raises(ForgeError, match="exists and differs"):
        export(folder, plan, tmp_path / "to")
    assert target.read_text() == "mine"
    assert export(folder, plan, tmp_path / "to", overwrite=True).read_bytes() == PLAN.content


def test_export_stays_inside_its_folder(folder, plan, tmp_path):
    for name in ("to", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "to/plans").symlink_to(tmp_path / "elsewhere")
    for artifact in (plan, replace(plan, path="../elsewhere/a.md")):
        with pytest.raises(ForgeError, match="outside"):
            export(folder, artifact, tmp_path / "to", overwrite=True)
    assert not list((tmp_path / "elsewhere").iterdir())


def test_the_kind_follows_name_and_content(store, folder, task):
    files = [PLAN, File("Makefile", b"all:"), File("a.PNG", b"\x89PNG\r\n"), File("zip.md", b"PK\x03\x04")]
    kept = keep(store, folder, task, "planner", "c1", files)
    assert list(map(kind, kept)) == ["markdown", "code", "image", "other"]
