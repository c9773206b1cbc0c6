from dataclasses import replace

import pytest

from forge_tui.commands import gates
from forge_tui.commands.line_marks import task_marks
from forge_tui.commands.review import review
from forge_tui.pipeline import facts
from forge_tui.pipeline.comments import Comment
from forge_tui.pipeline.gate import Field
from forge_tui.pipeline.line_mark import LineMark, MarkKind
from forge_tui.pipeline.result import Finding, Result, Status
from forge_tui.store.rows import Measurement
from tests.cockpit.review.scene import AFTER, PLAN, driving
from tests.cockpit.support import press, settle, text_of, write
from tests.support import repos

CODE = {"shop.py": AFTER}


def row_with(app, words):
    return next(row for row in text_of(app).split("\n") if words in row)


def spot(app, words):
    row = row_with(app, words)
    return row.index(words), text_of(app).split("\n").index(row)


async def comment(pilot, words):
    await press(pilot, "m")
    await write(pilot, words)
    await press(pilot, "ctrl+s")


async def test_a_comment_on_a_range_is_typed_below_its_lines_kept_and_sent_with_its_code(scene):
    gate = scene.gate(CODE)
    async with driving(scene.at(gate)) as pilot:
        await pilot.press("G", "V", "k")
        await press(pilot, "m")
        assert "▌" in row_with(pilot.app, "too late") and "▌" in row_with(pilot.app, "order.paid - fee")
        assert "Comment on shop.py:8-9" in text_of(pilot.app)
        assert "Save" in text_of(pilot.app) and "ctrl+s save" in text_of(pilot.app)
        await write(pilot, "Say [b]why.")
        await press(pilot, "ctrl+s")
    async with driving(scene.at(gate)) as pilot:
        await press(pilot, "G")
        assert spot(pilot.app, "✎ Say [b]why.")[1] == spot(pilot.app, "order.paid - fee")[1] + 1
        await press(pilot, "r", "ctrl+s")
    assert (
        '## shop.py:8-9\n>         raise ValueError("too late")  # the policy\n'
        ">     return order.paid - fee\n\nSay [b]why."
    ) in scene.store.queue("coder")[0].body


@pytest.mark.slow
async def test_the_mouse_chooses_lines_and_a_comment_is_edited_and_removed(scene):
    gate = scene.gate(CODE)
    async with driving(scene.at(gate), (100, 35)) as pilot:
        await pilot.mouse_down(offset=spot(pilot.app, "return sum(prices)"))
        await pilot.mouse_up(offset=spot(pilot.app, "return sum(prices)"))
        await comment(pilot, "Keep this.")
        await pilot.click(offset=spot(pilot.app, "def total"))
        await pilot.click(offset=spot(pilot.app, "What an order"), shift=True)
        await comment(pilot, "Rename.")
        assert "2 unsent comments: shop.py:3, shop.py:1-2" in text_of(pilot.app)
        await pilot.click(offset=spot(pilot.app, "Keep this."))
        await comment(pilot, "Do: ")
        await pilot.click(offset=spot(pilot.app, "Rename."))
        await press(pilot, "D", "y", "r", "ctrl+s")
    base = scene.task().base[:10]
    assert scene.now(gate).comment == (
        f"## shop.py:3 (lines that were removed, numbered as in commit {base})\n"
        ">     return sum(prices)\n\nDo: Keep this."
    )


@pytest.mark.slow
async def test_a_comment_on_a_rendered_plan_names_its_source_line_and_passes_to_the_next_commit(scene):
    async with driving(scene.at(scene.gate({"plans/refunds.md": PLAN}))) as pilot:
        await pilot.click(offset=spot(pilot.app, "A second refund"))
        await comment(pilot, "With what error?")
        assert spot(pilot.app, "✎ With what")[1] == spot(pilot.app, "A second refund")[1] + 1
        assert "▌" in row_with(pilot.app, "A second refund")
    gate = scene.work({"plans/refunds.md": "Draft.\n\n" + PLAN})
    async with driving(scene.at(gate)) as pilot:
        await press(pilot, "r", "ctrl+s")
    assert (
        scene.now(gate).comment
        == "## plans/refunds.md:10\n> - A second refund is refused\n\nWith what error?"
    )


@pytest.mark.slow
async def test_after_rework_each_comment_says_whether_its_lines_changed(scene):
    asked = [Comment("shop.py", "Name the 30.", 7, 7), Comment("shop.py", "Say more.", 2, 2)]
    gates.reject(scene.workspace, scene.gate(CODE).id, "", asked)
    gate = scene.work({"shop.py": "DAYS = 30\n" + AFTER.replace("> 30", "> DAYS")})
    async with driving(scene.at(gate), (100, 40)) as pilot:
        assert "The lines of your 2 comments: 1 changed, 1 unchanged · v shows each" in text_of(pilot.app)
        await press(pilot, "v")
        assert "✓ changed shop.py:7" in text_of(pilot.app) and "= unchanged shop.py:2" in text_of(pilot.app)
        assert spot(pilot.app, "You asked: Name the 30.")[1] == spot(pilot.app, "> DAYS")[1] + 1
        assert "Since then, the lines have changed." in text_of(pilot.app)


@pytest.mark.slow
async def test_a_draft_of_the_first_release_is_shown_and_sent(scene):
    gate = scene.gate(CODE)
    old = '{"format": 1, "gate": 1, "comments": {"gone.py": "Why?"}, "answers": {}, "rejection": "No."}'
    scene.store.remember(f"draft:{gate.task}:plan", old)
    async with driving(scene.at(gate)) as pilot:
        await press(pilot, "j")
        assert "✎ Why?" in text_of(pilot.app)
        await press(pilot, "r", "ctrl+s")
    assert scene.now(gate).comment == "No.\n\n## gone.py\nWhy?"


def measure(scene, commit, result):
    scene.store.measurements.add(Measurement(scene.task().id, "coder", commit, None, result, 0))


def test_only_results_for_the_very_commit_are_marked(scene):
    first = scene.gate(CODE)
    stored_earlier = Finding("shop.py", 6, "lines 6-9 not covered", 3)
    measure(scene, first.commit, Result("coverage", Status.FAILED, "", (stored_earlier,)))
    marks = review(scene.workspace, first.id).marks[first.commit]
    assert [(it.kind, it.first, it.last) for it in marks] == [("mutant", 7, 7), ("uncovered", 6, 9)]
    scene.work({"shop.py": AFTER + "# More.\n"})
    assert [it.kind for it in task_marks(scene.workspace, scene.task())] == ["mutant"]


@pytest.mark.slow
async def test_a_commit_shows_the_marks_of_the_files_that_no_later_one_changed(scene):
    scene.gate({"shop.py": AFTER + "# Draft.\n"})
    scene.work(CODE)
    gate = scene.work({"notes.txt": "Later.\n"})
    found = review(scene.workspace, gate.id)
    assert [len(found.marks[it.sha]) for it in found.commits] == [0, 1, 1]
    for screen in (scene.at(gate), scene.page()):
        async with driving(screen, (100, 35)) as pilot:
            pilot.app.screen.deck.turn_to("commits")
            await settle(pilot)
            assert "A mutant survived" not in text_of(pilot.app)
            await press(pilot, "right_curly_bracket")
            assert "A mutant survived" in text_of(pilot.app)


@pytest.mark.slow
async def test_marks_have_a_glyph_and_their_words_and_one_key_walks_through_them(scene):
    gate = scene.gate({"a.txt": "a\n", **CODE})
    marks = (LineMark(MarkKind.UNCOVERED, "shop.py", 8, 8), LineMark(MarkKind.UNCOVERED, "shop.py", 90, 91))
    measure(scene, gate.commit, Result("coverage", Status.PASSED, "90%", marks=marks))
    async with driving(scene.at(gate), (100, 35)) as pilot:
        assert "M ▲ ○ shop.py" in text_of(pilot.app)
        await press(pilot, ")")
        assert "▌" in row_with(pilot.app, "Line 90, not shown here")
        await press(pilot, ")")
        assert "▌" in row_with(pilot.app, "A mutant survived")
        assert "▲" in row_with(pilot.app, "order.days > 30") and "order.days >= 30" in text_of(pilot.app)
        assert "○" in row_with(pilot.app, "too late") and "No test runs line 8." in text_of(pilot.app)
        await press(pilot, "m")
        assert "Comment on shop.py:7" in text_of(pilot.app)


@pytest.mark.slow
async def test_the_list_of_files_is_filtered(scene):
    async with driving(scene.at(scene.gate({"a.txt": "first\n", **CODE}))) as pilot:
        await press(pilot, "slash", "s", "h", "enter")
        assert "1 of 2" in text_of(pilot.app) and "def total" in text_of(pilot.app)
        await press(pilot, "escape")
        assert "a.txt" in text_of(pilot.app)


@pytest.mark.slow
async def test_a_pull_requests_review_is_read_and_added_to_in_its_diff(scene):
    task, fork = scene.add(), scene.workspace.git.head()
    head = repos.commit(scene.root, CODE)
    scene.store.tasks.put(replace(task, base=fork, facts=facts.PULL_HEAD.entry(head)))
    text = Field("text", "The review", "Fine.\n\n## shop.py:7\n\nWhy 30?", multiline=True)
    gate = scene.open(
        "post", "Post", task=task.id, commit=fork, fields=(text,), facts=facts.POST_FORK.entry(fork)
    )
    async with driving(scene.at(gate)) as pilot:
        await press(pilot, "d", "G")
        assert spot(pilot.app, "✎ Why 30?")[1] == spot(pilot.app, "order.days > 30")[1] + 1
        await comment(pilot, "Round it.")
        assert "✎ Round it." in text_of(pilot.app) and "y post" in text_of(pilot.app)
    async with driving(scene.at(gate)) as pilot:
        assert pilot.app.screen.query_one("TextArea").text == f"{text.default}\n\n## shop.py:9\n\nRound it."
