import getpass
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from forge_tui.commands import projects, tasks
from forge_tui.config import forge
from forge_tui.engine import daemon_lock
from forge_tui.errors import ForgeError
from forge_tui.projects import ssh
from forge_tui.projects.far_verbs import MARK
from tests.support.sshd import FORGE_TUI, write_script
from tests.support.swarm import CODER, MERGE, PLAN
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.real_hosts, pytest.mark.timeout(600)]


def refusal(works, *args):
    done = works.attempt("project", *args)
    assert done.code, done
    return " ".join(done.err.split())


def test_a_far_project_is_listed_opened_closed_and_forgotten_over_one_connection(works, far):
    name = """it's a "$(touch x)" `y`; \\ #?/tea"""
    shop = far.project(name, PLAN + CODER + MERGE)
    shop.add("coupons")
    works.project("blog")
    added = works.json("project", "add", f"ssh://runner/~/{name}", "--name", "shop")
    assert (added["path"], added["host"], added["state"]) == (f"ssh://runner{shop.root}", "runner", "closed")
    assert added["progress"] == {"done": 0, "total": 1}
    assert [(gate["kind"], gate["task"]) for gate in added["gates"]] == [("plan", "coupons")]

    assert works.json("project", "open", "shop")["daemon"] == daemon_lock.holder(shop.workspace.state).pid
    assert len(far.connections) == 1
    far.cut()
    cut = works.listed()
    assert [row["state"] for row in cut.values()] == ["closed", "unreachable"]
    assert cut["shop"]["gates"] == added["gates"] and cut["shop"]["last_seen"]
    assert "What is shown is from" in works.cli("project", "list")
    assert "Nothing was sent. runner cannot be reached" in refusal(works, "close", "shop")
    far.mend()
    assert works.listed()["shop"]["state"] == "open"

    works.cli("project", "close", "shop")
    assert daemon_lock.holder(shop.workspace.state) is None
    assert [it.kind for it in shop.store.audit.after(0) if it.data.get("via") == "ssh"] == ["start", "stop"]
    assert "Nothing was stopped on runner" in works.cli("project", "remove", "shop")
    assert forge.list_file().read_text().startswith("format = 1") and not (far.home / "x").exists()


def test_a_task_whose_reply_is_lost_is_added_once(works, far):
    shop = far.project("shop", PLAN + CODER + MERGE)
    works.cli("project", "add", f"ssh://{getpass.getuser()}@127.0.0.1:{far.port}{shop.root}")
    workspace, held = projects.workspace("shop"), far.folder / "held"
    far.install(f'{FORGE_TUI} "$@" >/dev/null; touch {held}; while [ -e {held} ]; do sleep 0.1; done')
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(workspace.run, tasks.add, "tea", "Sell tea.")
        wait_for(held.exists, "the task to arrive")
        far.cut()
        assert "may have arrived" in str(sending.exception())
    held.unlink()
    with pytest.raises(ssh.LinkCut, match="may have arrived"):
        workspace.run(tasks.add, "tea", "Sell tea.")

    # Once the task has ended, its name alone would not keep it from being added again.
    tasks.cancel(shop.workspace, "tea")
    far.install()
    far.mend()
    assert workspace.run(tasks.add, "tea", "Sell tea.").id == 1
    assert len(shop.store.tasks.all()) == 1
    (event,) = (it for it in shop.store.audit.after(0) if it.data.get("via") == "ssh")
    assert event.task == "tea" and event.text.endswith("(over ssh from 127.0.0.1)")


def test_ssh_never_prompts_and_the_error_says_what_to_do(works, far):
    known = (far.folder / "known_hosts").read_text()
    (far.folder / "known_hosts").write_text("")
    said = refusal(works, "add", "ssh://runner/~/shop")
    assert "Host key verification failed" in said and "Run `ssh runner`" in said
    assert (far.folder / "known_hosts").read_text() == ""
    (far.folder / "known_hosts").write_text(known)
    (far.folder / "user").unlink()
    said = refusal(works, "add", "ssh://runner/~/shop")
    assert "Permission denied" in said and "ssh-add" in said and not forge.load_projects()


def test_a_program_off_the_path_is_found_through_the_setting(works, far):
    far.project("shop")
    far.install("exit 127")
    assert '[forge.hosts."runner"] program =' in refusal(works, "add", "ssh://runner/~/shop")
    write_script(far.home / "my tools" / "forge-tui", f'echo Welcome; exec {FORGE_TUI} "$@"')
    works.settle(forge='hosts.runner.program = "~/my tools/forge-tui"')
    assert "is not a folder" in refusal(works, "add", "ssh://runner/~/shpo")
    assert works.json("project", "add", "ssh://runner/~/shop")["state"] == "closed"


def replying(**reply):
    return f"cat <<'END'\n{MARK}{json.dumps(reply)}\nEND"


@pytest.mark.parametrize(
    ("script", "named"),
    [
        ('[ "$1" = --version ] && echo forge-tui 0.0.9 || exit 2', "0.0.9, which is too old"),
        (replying(protocol=2, version="3.0\x1b[2J"), "3.0, which speaks a protocol that is newer"),
        (replying(protocol=1, version="2.0", outcome="done", value=[1]), "2.0, whose reply is not"),
        (replying(protocol=1, version="2.0", outcome="not-understood"), "2.0, which cannot do this"),
    ],
    ids=["older", "newer", "garbled", "lacks the verb"],
)
def test_another_version_is_named(works, far, script, named):
    far.install(script)
    added = works.json("project", "add", "ssh://runner/~/shop")
    assert added["state"] == "other-version" and f"runner runs forge-tui {named}" in added["problem"]


def test_a_wait_for_a_silent_host_can_be_ended(works, far):
    held = far.folder / "held"
    far.install(f"touch {held}; while [ -e {held} ]; do sleep 0.1; done")
    with ThreadPoolExecutor() as pool:
        adding = pool.submit(projects.add_typed, works.folder, "ssh://runner/~/shop")
        wait_for(held.exists, "the request to arrive")
        wait_for(lambda: ssh.stop_waiting() or adding.done(), "the wait to end")
    held.unlink()
    assert str(adding.exception()) == "ssh was ended before runner answered."


def test_endless_output_is_cut_off(works, far, monkeypatch):
    monkeypatch.setattr(ssh, "MOST_BYTES", 1_000_000)
    far.install("exec yes")
    with pytest.raises(ForgeError, match="runner sent more than 1 MB"):
        projects.add_typed(works.folder, "ssh://runner/~/shop")
