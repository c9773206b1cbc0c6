import io
import json
import sys

import pytest

from tests.support import repos
from tests.support.swarm import cli


@pytest.fixture
def shop(tmp_path):
    return repos.new_repo(tmp_path / "shop")


@pytest.fixture
def stdin(monkeypatch):
    return lambda raw: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(raw)))


def memory(root, *args):
    done = cli("-C", root, "memory", *args, "--json")
    assert done.code == 0, done
    return json.loads(done.out)


def texts(root, *args):
    return [entry["text"] for entry in memory(root, *args)]


def test_entries_are_added_found_and_edited_with_no_config(shop, stdin):
    memory(shop, "add", "Refunds round down.", "--pin")
    stdin("Las migraciones van primero.\n결제를 확인".encode())
    second = memory(shop, "add", "-")
    assert texts(shop, "list") == ["Refunds round down.", second["text"]]
    assert texts(shop, "search", "migración", "zebra") == texts(shop, "search", "결제") == [second["text"]]
    memory(shop, "edit", "1", "Refunds round up.")
    shown = cli("-C", shop, "memory", "show", "1").out
    assert shown.index("pinned") < shown.index("round up") < shown.index("round down")


def test_flags_are_set_and_taken_back(shop):
    memory(shop, "add", "Tea is hot.")
    assert memory(shop, "pin", "1")["pinned"] and not memory(shop, "unpin", "1")["pinned"]
    memory(shop, "archive", "1")
    assert texts(shop, "list") == texts(shop, "search", "tea") == []
    assert texts(shop, "list", "--archived") == texts(shop, "search", "tea", "--archived") == ["Tea is hot."]
    memory(shop, "restore", "1")
    assert texts(shop, "list") == ["Tea is hot."]


def test_a_secret_is_masked_and_the_operator_is_told(shop):
    done = cli("-C", shop, "memory", "add", "Use postgres://app:hunter2secret@db/shop")
    assert "a secret was masked" in done.out
    assert texts(shop, "list") == ["Use postgres://app:[masked]@db/shop"]


@pytest.mark.parametrize(
    ("args", "code", "said"),
    [
        (("show", "9"), 1, "no memory entry"),
        (("add", " "), 1, "empty"),
        (("import", "no"), 2, "cannot be read"),
    ],
)
def test_mistakes_are_explained(shop, args, code, said):
    done = cli("-C", shop, "memory", *args)
    assert (done.code, done.out) == (code, "") and said in done.err


def test_an_export_moves_to_another_project_by_file_or_pipe(shop, tmp_path, stdin):
    other = repos.new_repo(tmp_path / "other")
    memory(shop, "add", "Tea is hot.", "--pin")
    file = memory(shop, "export", "memory.json")["path"]
    assert memory(other, "import", file) == {"added": 1, "known": 0, "set_aside": []}
    memory(shop, "add", "Cake is sweet.")
    assert cli("-C", shop, "memory", "export", "memory.json").code == 1
    document = memory(shop, "export")
    stdin(json.dumps({**document, "memory": ["junk", *document["memory"]]}).encode())
    done = cli("-C", other, "memory", "import", "-")
    assert done.code == 1 and "item 1" in done.err and "Added 1; 1 already here" in done.out
    assert texts(other, "list") == texts(shop, "list")


def test_a_role_cannot_read_past_its_stage_through_the_operators_command(shop, monkeypatch):
    monkeypatch.setenv("FORGE_ROOT", str(shop))
    monkeypatch.setenv("FORGE_MAILBOX", str(shop / "mailbox"))
    assert "use forge-agent" in cli("-C", shop, "memory", "list").err
