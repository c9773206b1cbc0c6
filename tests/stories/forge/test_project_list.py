import contextlib
import os
import shutil
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from forge_tui.config import forge
from forge_tui.config.folders import state_folder
from forge_tui.engine import daemon_lock
from forge_tui.engine.workspace import is_alive
from forge_tui.projects import status
from tests.support import repos
from tests.support.swarm import CODER, MERGE, WORKER, cli
from tests.support.waiting import wait_for


def test_a_repository_is_listed_from_any_subfolder_and_looking_writes_nothing(works):
    root = repos.new_repo(works.folder / "my shop", {"src/a.py": ""})
    assert works.json("project", "list") == []
    assert cli("-C", root / "src", "project", "add").code == 0
    row = works.listed()["my-shop"]
    assert (row["path"], row["state"]) == (str(root), "no-config")
    assert (row["progress"], row["cost"]["dollars"]) == ({"done": 0, "total": 0}, None)
    assert not (root / ".git" / "forge-tui").exists()


def test_what_cannot_be_listed_is_refused_with_the_reason(works):
    works.project("shop")
    other = repos.new_repo(works.folder / "other")
    (works.folder / "plain").mkdir()
    for args, code, words in (
        (["shop", "--name", "again"], 1, 'listed already, as "shop"'),
        ([other, "--name", "shop"], 1, "Give another name"),
        ([other, "--name", "../up"], 2, "not a name"),
        ([other, "--name", "lieutenant"], 2, "the lieutenant's"),
        (["plain"], 2, "not a git repository"),
        (["nowhere"], 2, "not a folder"),
    ):
        done = works.attempt("project", "add", *args)
        assert (done.code, words in done.err) == (code, True), done
    assert 'Did you mean "shop"' in works.attempt("project", "open", "shpo").err
    assert list(works.listed()) == ["shop"]


def test_removing_a_project_only_forgets_it(works):
    shop = works.project("shop")
    before = sorted(shop.root.rglob("*.toml"))
    works.cli("project", "remove", "shop")
    assert works.listed() == {}
    assert sorted(shop.root.rglob("*.toml")) == before != []
    assert shop.store.path.exists()


def test_writers_at_the_same_time_lose_no_project(works):
    wanted = {forge.Project(f"p{n}", works.folder / f"p{n}") for n in range(24)}
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(forge.enlist, wanted))
    assert set(forge.load_projects()) == wanted


@pytest.mark.parametrize(
    "damage", [b"", b"\xff\x00", b"format = 1\n[[projects]]\nname = 3", b"format = 1\n[[pro"]
)
def test_a_damaged_list_is_never_overwritten_and_its_spare_restores_it(works, damage):
    forge.enlist(forge.Project("shop", works.folder / "shop"))
    forge.list_file().write_bytes(damage)
    done = works.attempt("project", "add", repos.new_repo(works.folder / "other"))
    assert done.code == 2 and "projects.toml.bak" in done.err
    assert forge.list_file().read_bytes() == damage
    shutil.copy(f"{forge.list_file()}.bak", forge.list_file())
    assert list(works.listed()) == ["shop"]


def test_a_list_from_a_newer_release_is_refused(works):
    repos.write(state_folder(), {"projects.toml": "format = 3\n"})
    done = works.attempt("project", "list")
    assert done.code == 2 and "Upgrade forge-tui" in done.err and "damaged" not in done.err


def test_each_broken_project_shows_as_such_beside_a_sound_one(works):
    made = {name: works.project(name) for name in ("sound", "gone", "corrupt", "locked", "typo", "changed")}
    made["sound"].add("tea")
    shutil.rmtree(made["gone"].root)
    repos.write(made["typo"].root, {"forge.toml": 'agnet = "x"\n'})
    repos.write(made["changed"].root, {"forge.toml": 'setup = "make"\nagent = "own"\n'})
    for name in ("corrupt", "locked"):
        shutil.rmtree(made[name].workspace.state)
        made[name].workspace.state.mkdir()
    (made["corrupt"].workspace.state / "forge.db").write_bytes(b"not a database" * 100)
    with contextlib.closing(sqlite3.connect(made["locked"].workspace.state / "forge.db")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        rows = works.listed()
    assert [row["state"] for row in rows.values()] == [
        *("closed", "missing", "corrupt", "locked", "bad-config", "untrusted")
    ]
    assert rows["sound"]["progress"] == {"done": 0, "total": 1}
    assert rows["corrupt"]["progress"] is None and "forge.toml:1" in rows["typo"]["problem"]
    for name, code in (("gone", 1), ("corrupt", 2), ("typo", 2), ("changed", 2)):
        done = works.attempt("project", "open", name)
        assert done.code == code and str(made[name].root) in done.err, done


def test_a_project_that_never_answers_holds_up_no_other(works, monkeypatch):
    hung, _ = works.project("hung"), works.project("sound")
    os.mkfifo(pipe := hung.workspace.state / "daemon.lock")
    lookout, listed = status.StatusReader(), forge.load_projects()
    seen = wait_for(lambda: lookout.survey(listed, 0.05))
    assert [glance.project.name for glance in seen] == ["sound"]
    monkeypatch.setattr(status, "PATIENCE", 0)
    assert lookout.survey(listed[:1], 0)[0].state == "locked"
    pipe.open("w").close()


def test_outside_a_repository_the_bare_command_says_what_to_do(works):
    done = works.attempt()
    assert done.code == 2 and "not a git repository" in done.err and "project new" in done.err
    works.project("shop")
    done = works.attempt()
    assert done.code == 2 and "not a git repository" in done.err and "project list" in done.err


def test_open_projects_work_on_their_own_and_one_that_dies_leaves_the_rest(works):
    shop, blog = (works.project(name, CODER + MERGE).script("all", WORKER) for name in ("shop", "blog"))
    pids = {name: works.json("project", "open", name)["daemon"] for name in ("shop", "blog")}
    assert works.json("project", "open", "shop")["daemon"] == pids["shop"] != pids["blog"]
    blog.role("coder").until("idle")
    os.kill(pids["blog"], signal.SIGKILL)
    shop.add("tea")
    shop.until("tea", "done")
    rows = works.listed()
    assert (rows["shop"]["state"], rows["shop"]["progress"]) == ("open", {"done": 1, "total": 1})
    assert rows["blog"]["state"] == "closed" and "roles still run" in rows["blog"]["problem"]
    seat = shop.store.seat("coder")
    works.cli("project", "close", "shop")
    assert not (
        daemon_lock.holder(shop.workspace.state) or is_alive(seat) or shop.workspace.server.is_running()
    )
    assert is_alive(blog.store.seat("coder"))


@pytest.mark.slow
def test_a_project_whose_database_is_ruined_can_still_be_closed(works):
    shop = works.project("shop")
    works.cli("project", "open", "shop")
    seat, state = shop.role("coder").until("idle"), shop.workspace.state
    for path in state.glob("forge.db*"):
        path.unlink()
    (state / "forge.db").write_bytes(b"not a database" * 100)
    works.cli("project", "close", "shop")
    assert daemon_lock.holder(state) is None
    wait_for(lambda: not is_alive(seat))
    shutil.rmtree(state)
