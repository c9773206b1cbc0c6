import pytest

from forge_tui import notify
from forge_tui.cockpit.library import MemoryScreen, NoticesScreen
from forge_tui.engine.workspace import Workspace
from forge_tui.memory import Mark, Memory
from forge_tui.notify import outbox
from tests.cockpit.support import ScreenHost, press, settle, text_of, until, write
from tests.support import repos
from tests.support.webhook import SECRET, Webhook

SIZES = pytest.mark.parametrize("size", [(80, 24), (200, 50)], ids=["small", "large"])
URL = "json://hooks.example.com/forge"


@pytest.fixture
def workspace(clock, tmp_path):
    return Workspace.find(repos.new_repo(tmp_path / "shop"))


@pytest.fixture
def memory(workspace):
    return Memory(workspace.store)


def host(screen, workspace):
    return ScreenHost(lambda: screen(workspace))


def configure(home, url):
    repos.write(home, {".config/forge-tui/config.toml": f'[notify]\nurls = ["{url}"]\n'})


@pytest.fixture
def sent(workspace, clock):
    """Stored and never sent: no daemon runs."""
    store, targets = workspace.store, notify.Targets((URL,), bell=False)
    for title in ("tea finished", "[b]cake[/b] needs you", "refunds failed"):
        notify.enqueue(store, targets, "failed", title, "tests: 2 of 41 failed.", None, title)
    failed, _, delivered = (row for _, row in notify.listing(store))
    outbox.set_aside(store, outbox.deliveries(store).change(failed.id, attempts=1), "HTTP 404: no such hook")
    outbox.record_arrival(store, delivered, "HTTP 200", clock.now)


@SIZES
def test_entries_show_their_marks_and_versions(workspace, memory, clock, picture, size):
    memory.add("Money is whole cents, never a [b]float[/b].", pinned=True)
    memory.add("The test database is postgres://app:hunter2secret@db/shop", "coder")
    entry = memory.add("Refunds round down.", "coder")
    clock.advance(600)
    memory.edit(entry.id, "Refunds round up to whole cents.")
    memory.records.change(entry.id, mark=Mark.REJECTED, task="refunds")
    picture(host(MemoryScreen, workspace), lambda pilot: press(pilot, "j"), size)


async def test_an_entry_is_added_edited_pinned_archived_and_restored(workspace, memory):
    async with host(MemoryScreen, workspace).run_test() as pilot:
        await until(pilot, "The memory is empty")
        await press(pilot, "p", "n", "ctrl+s")
        assert "entry is empty" in text_of(pilot.app)
        await write(pilot, "is hot.")
        await press(pilot, "ctrl+s", "e")
        await write(pilot, "Tea ")
        await press(pilot, "ctrl+s", "p", "D")
        entry = memory.get(1)
        assert (entry.text, len(entry.versions), entry.pinned, entry.archived) == (
            "Tea is hot.",
            2,
            True,
            True,
        )
        await press(pilot, "f", "U")
        assert "The archive is empty" in text_of(pilot.app) and not memory.get(1).archived


async def test_search_narrows_the_list_and_a_roles_new_entry_appears(workspace, memory):
    memory.add("Las migraciones van primero.")
    memory.add("Cake is sweet.")
    async with host(MemoryScreen, workspace).run_test() as pilot:
        await settle(pilot)
        await press(pilot, "slash")
        await write(pilot, "migración")
        await press(pilot, "enter", "p")
        assert "Cake" not in text_of(pilot.app) and memory.get(1).pinned
        await press(pilot, "escape")
        memory.add("Pie is round.", "coder")
        await until(pilot, "Pie is round.")
        assert "Cake" in text_of(pilot.app) and pilot.app.results == []


@SIZES
def test_deliveries_show_their_state_and_reason(workspace, sent, picture, size):
    picture(host(NoticesScreen, workspace), size=size)


async def test_a_failed_delivery_is_found_and_resent(workspace, sent, home):
    configure(home, URL)
    async with host(NoticesScreen, workspace).run_test() as pilot:
        await settle(pilot)
        await press(pilot, "f")
        assert "tea finished" not in text_of(pilot.app)
        await press(pilot, "u")
        assert "No delivery is failed" in text_of(pilot.app)
    assert [row.state for _, row in notify.listing(workspace.store)] == ["pending", "pending", "delivered"]


async def test_the_targets_are_tested_and_their_answers_shown(workspace, home):
    with Webhook(404) as hook:
        configure(home, hook.url)
        async with host(NoticesScreen, workspace).run_test() as pilot:
            await until(pilot, "No notice yet")
            await press(pilot, "n")
            assert "HTTP 404" in text_of(pilot.app) and SECRET not in text_of(pilot.app)
    assert len(hook.received) == 1


async def test_a_notice_that_is_too_long_for_its_row_leaves_no_blank_row(workspace):
    for title in ("tea finished", "cake " * 12):
        notify.enqueue(workspace.store, notify.Targets((URL,), bell=False), "failed", title, "", None, title)
    async with host(NoticesScreen, workspace).run_test(size=(80, 24)) as pilot:
        await settle(pilot)
        rows = text_of(pilot.app).splitlines()
        assert "cake" in rows[2] and "tea finished" in rows[3]
