import json
import unicodedata
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from forge_tui.errors import ConfigError, ForgeError
from forge_tui.memory import Imported, Memory, export_entries, import_entries, mark_rejected
from forge_tui.store.store import Store

TOKEN = "ghp_" + "a1" * 18
NOTES = {
    "en": "Refunds are rounded by the payment service",
    "es": "La migración de contraseñas es lenta",
    "bare": "Revisar la facturacion",
    "ko": "결제를 취소하면 API에서 돈이 환불됩니다",
    "nfd": unicodedata.normalize("NFD", "배포는 금요일에 금지됩니다"),
}


@pytest.fixture
def memory(store):
    return Memory(store)


def test_search_finds_words_in_english_spanish_and_korean(memory):
    for text in NOTES.values():
        memory.add(text)
    queries = {
        "en": ["refund", "ROUNDING", "how is the payment made?"],
        "es": ["migracion", "migraciones", "contrasena", unicodedata.normalize("NFD", "MIGRACIÓN")],
        "bare": ["facturación"],
        "ko": [
            "결제",
            "결제는",
            "환불",
            "환불됩니다",
            "돈",
            "돈을",
            "api",
            unicodedata.normalize("NFD", "취소"),
        ],
        "nfd": ["배포", "금요일"],
    }
    for note, words in queries.items():
        for query in words:
            assert [entry.text for entry in memory.search(query)] == [NOTES[note]], query


def test_the_entry_with_more_of_the_words_comes_first(memory):
    best = memory.add("refund rounding")
    for text in ("refund policy", "deploys", "logging", "colours"):
        memory.add(text)
    assert [entry.text for entry in memory.search("refund rounding")] == [best.text, "refund policy"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text() | st.sampled_from(['"', "*", " NEAR(", " OR ", "terms:", "\0", "\ud800", "-^"])))
def test_no_query_is_syntax(memory, pieces):
    entry = next(iter(memory.entries()), None) or memory.add("anchor")
    assert memory.search("anchor " + "".join(pieces)) == [entry]
    assert memory.search("".join(pieces)) in ([], [entry])


def test_an_edit_keeps_the_old_version_and_only_the_new_one_is_found(memory):
    entry = memory.edit(f"#{memory.add('use tabs').id}", "use spaces")
    assert [version.text for version in memory.get(entry.id).versions] == ["use tabs", "use spaces"]
    assert (memory.search("tabs"), memory.search("spaces")) == ([], [entry])


def test_pinned_entries_lead_and_archived_ones_hide_until_restored(memory):
    old, new = memory.add("old note"), memory.add("new note")
    pinned = memory.pin(old.id)
    assert memory.entries() == [pinned, new]
    archived = memory.archive(new.id)
    assert memory.entries() == memory.search("note") == [pinned]
    assert memory.entries(archived=True) == [archived]
    memory.restore(new.id), memory.unpin(old.id)
    assert memory.entries() == [new, old]


def test_a_secret_never_reaches_the_disk(memory, store):
    entry = memory.add(f"deploy with {TOKEN[:9]}\0{TOKEN[9:]}")
    assert (entry.text, entry.masked) == ("deploy with [masked]", True)
    assert not any(b"a1a1a1" in file.read_bytes() for file in store.path.parent.glob("forge.db*"))


def test_poison_is_cleaned(memory):
    assert memory.add(b"PK\x03\x04\x00\xff zip").text == "PK\ufffd zip"
    assert memory.add("lone \ud800\x1b[2J").text == "lone \ufffd"


@pytest.mark.parametrize(("text", "problem"), [(" \0 ", "empty"), ("x" * 8001, "limit is 8000")], ids=[1, 2])
def test_empty_and_oversized_text_is_refused(memory, text, problem):
    with pytest.raises(ForgeError, match=problem):
        memory.add(text)


def test_an_export_comes_back_whole_and_only_once(memory, store, task, tmp_path):
    memory.edit(memory.add("결제 note", "coder", task).id, f"결제 {TOKEN}")
    mark_rejected(store, task)
    memory.add("pinned", pinned=True)
    memory.archive(memory.add("archived").id)
    other, document = Store(tmp_path / "other"), export_entries(store)
    assert import_entries(other, document.encode()) == Imported(3, 0, ())
    assert import_entries(other, document) == import_entries(store, document) == Imported(0, 3, ())
    assert export_entries(other) == document
    assert [entry.task_id for entry in Memory(other).search("결제")] == [None]


def test_bad_items_are_set_aside_and_the_rest_go_in(memory, store, tmp_path):
    entry = memory.add("good")
    good = json.loads(export_entries(store))["memory"][0]
    poisoned = replace(entry, versions=(replace(entry.versions[0], text=f"a\0\ud800 {TOKEN}"),))
    items = [good, 7, {**good, "key": "b", "versions": [{}]}, {**good, "key": "c", "mark": "odd"}]
    items.append({**poisoned.as_json(), "key": "d"})
    other = Store(tmp_path / "other")
    result = import_entries(other, json.dumps({"format": 1, "memory": items}), "m.json")
    assert [line.split(":")[0] for line in result.set_aside] == [f"m.json, item {n}" for n in (2, 3, 4)]
    assert [entry.text for entry in Memory(other).entries()] == ["a\ufffd [masked]", "good"]


@pytest.mark.parametrize(
    ("document", "problem"),
    [('{"format": 2}', "newer"), (b"PK\x03\x04\xff", "not JSON"), ("[]", "not a memory export")],
)
def test_a_foreign_file_is_refused(store, document, problem):
    with pytest.raises(ConfigError, match=problem):
        import_entries(store, document)
