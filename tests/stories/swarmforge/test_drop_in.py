"""A SwarmForge project runs as it stands, and none of its weak points comes along."""

import psutil

from tests.stories.swarmforge.project import FOUR, TWO, drop_in, send
from tests.support import repos
from tests.support.waiting import wait_for


def test_a_card_goes_through_the_gate_and_ends_merged_in_the_master_checkout(swarm):
    drop_in(swarm, FOUR, {"swarmforge/constitution/articles/project.prompt": "Read tasks/NAME.md.\n"})
    swarm.git("worktree", "add", "-q", "-b", "swarmforge-coder", ".worktrees/coder")
    earlier = repos.commit(swarm.root / ".worktrees/coder", {"earlier.txt": "kept"})
    repos.write(swarm.root, {"mine.txt": "the operator's", ".worktrees/coder/loose.txt": "kept"})
    swarm.start().add("tea")
    swarm.add("toast")
    specifier, coder, refactorer, architect = map(
        swarm.role, ("specifier", "coder", "refactorer", "architect")
    )
    prompt = swarm.cli("role", "prompt", "coder")
    assert all(
        part in prompt
        for part in ("Obey the articles.", "Read tasks/", "the coder of this shop", "How to work")
    )

    specifier.take()
    assert specifier.worktree == swarm.root
    specifier.run("git", "add", "tasks/tea.md")
    specifier.run("git", "commit", "-qm", "Specify")
    assert send(specifier, to="coder,refactorer", task="tea").code == 2
    assert send(specifier, to="coder", task="tea", priority="soon").out.splitlines()[-1] == "NO_TASK"
    assert specifier.run("done_with_current.sh").code == 0
    held = specifier.run("ready_for_next.sh")
    assert (held.code, held.err.split(":")[0]) == (2, "WAITING_FOR_APPROVAL")
    assert swarm.store.queue("coder") == []
    swarm.cli("task", "cancel", "toast")
    approved = swarm.approve("plan").commit

    assert f"merge_and_process.sh specifier {approved}" in coder.take()
    assert coder.run("merge_and_process", "specifier", approved).out == f"MERGED: specifier {approved}\n"
    assert (coder.worktree / "loose.txt").exists()
    commit = coder.commit({"tea.txt": "hot", "loose.txt": None})
    assert send(coder, to="refactorer", task="tea", commit=commit[:10]).code == 0
    refactorer.work({"README.md": None})
    wait_for(lambda: not (coder.worktree / "README.md").exists())
    architect.work({"plan.txt": "sound"})
    swarm.until("tea", "done")

    assert [(swarm.root / name).read_text() for name in ("tea.txt", "plan.txt", "mine.txt")] == [
        "hot",
        "sound",
        "the operator's",
    ]
    wait_for(lambda: not any(swarm.store.queue(role.name) for role in (coder, refactorer)), swarm.story)
    assert all((role.worktree / "plan.txt").exists() for role in (coder, refactorer))
    assert swarm.git("merge-base", "swarmforge-coder", earlier) == earlier
    assert swarm.events("rescued") == []
    assert not (swarm.root / ".git/hooks/commit-msg").exists()


def test_a_batch_moves_every_card_the_last_role_can_return_and_nothing_is_reset(swarm):
    drop_in(swarm, TWO).start()
    coder, cleaner = swarm.role("coder"), swarm.role("cleaner")
    names = ("../a" + "x" * 90, "b")
    for number, name in enumerate(names):
        swarm.add(name)
        coder.work({f"{number}.txt": "1"})
        swarm.until(name, "queued", "cleaner")
    assert "COUNT: 2" in cleaner.run("ready_for_next_batch.sh").out
    assert cleaner.helper("return", "coder", "Not yet.").code == 0
    assert "Not yet." in coder.take()
    (swarm.root / "wip.txt").write_text("unsaved")
    swarm.cli("role", "discard", "coder")
    assert (swarm.root / "wip.txt").exists()

    swarm.role("coder").work({"1.txt": "2"})
    cleaner.take()
    cleaner.commit({"clean.txt": "1"})
    assert send(cleaner, to="coder", priority="00", task="b").code == 0
    for name in names:
        swarm.until(name, "done")
    assert (swarm.root / "clean.txt").exists()


def test_a_conflict_is_left_to_the_role_that_meets_it(swarm):
    drop_in(swarm, TWO).start().add("tea")
    coder, cleaner = swarm.role("coder"), swarm.role("cleaner")
    cleaner.commit({"tea.txt": "black"})
    coder.work({"tea.txt": "green"})
    assert "conflicts in: tea.txt" in cleaner.take()
    assert "not clean" in cleaner.helper("handoff").err
    cleaner.commit({"tea.txt": "both"})
    cleaner.hand_off()
    swarm.until("tea", "done")
    assert (swarm.root / "tea.txt").read_text() == "both"


def test_work_given_in_the_pane_becomes_a_task_and_still_meets_the_gate(swarm):
    specifier = (
        drop_in(swarm, "window specifier stub master\nwindow coder stub coder\n").start().role("specifier")
    )
    commit = specifier.commit({"tea.feature": "Feature: tea"})
    assert "HANDOFF QUEUED" in send(specifier, to="coder", task="tea", priority="50", commit=commit[:10]).out
    assert swarm.gate("plan").commit == commit
    assert send(specifier, to="coder", task="other").code == 2
    assert len(swarm.json("task", "list")) == 1


def test_routes_arguments_and_roles_that_share_the_checkout(swarm):
    conf = "window coder stub master 'two words' $(touch) ;\nwindow guide stub none\ncard quick guide\n"
    drop_in(swarm, conf)
    assert swarm.attempt("run").code == 2
    swarm.cli("trust")
    coder, guide = map(swarm.start().role, ("coder", "guide"))
    assert psutil.Process(coder.seat.pid).cmdline()[-3:] == ["two words", "$(touch)", ";"]
    assert (guide.worktree, guide.mailbox != coder.mailbox) == (swarm.root, True)
    guide.helper("note", "coder", "hello")
    assert "FROM: guide" in coder.take()

    swarm.add("tea", "--pack", "quick")
    guide.work({"tea.txt": "hot"})
    swarm.until("tea", "done")
    assert {"swarmforge", "quick"} <= {pack["name"] for pack in swarm.json("pack", "list")}


def test_the_board_dashboard_and_tool_helpers_work_and_skip_nothing(swarm):
    drop_in(swarm, TWO).start().add("tea")
    coder = swarm.role("coder")
    coder.take()

    def board(*words):
        return coder.run("pack_board.sh", *words, cwd="swarmforge")

    assert (board("lanes").out, board("master-lane").out) == ("coder\ncleaner\n", "coder\n")
    assert board("list", "--root", swarm.root).out.split("\t")[:2] == ["tea", "coder"]
    assert [board("move", "TEA", "coder").code, board("done", "--name", "tea").code] == [0, 1]
    assert board("create", "--name", "toast", "--lane", "coder", "--text", "Brown.").code == 0
    assert (swarm.task("toast").text, swarm.task("toast").state) == ("Brown.", "waiting")

    repos.write(coder.worktree, {"tmp/text": "Green or black?"})
    asked = coder.run("pack_dashboard_request.sh", "clarify", "tmp/text").out.strip()
    assert asked == f"clar-{swarm.approve('question', '-m', 'Black.').id}"
    chat = coder.run("pack_dashboard_request.sh", "create", "--body", "Status?").out.strip()
    assert coder.run("pack_dashboard_request.sh", "answer", chat, "tmp/text").out == f"ANSWERED: {chat}\n"
    assert coder.run("pack_dashboard_request.sh", "answer", "req-999", "tmp/text").code == 1
    listed = coder.run("pack_dashboard_request.sh", "list").out.splitlines()
    assert listed == [f"{chat}\tdone\tStatus?", f"{asked}\tdone\tGreen or black?"]

    assert "forge-agent check crap" in coder.run("swarm_tool.sh", "ensure", "crap4go").out
    assert coder.run("swarm_tool.sh", "require", "leftpad").code == 1
