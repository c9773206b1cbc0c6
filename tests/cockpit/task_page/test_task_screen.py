import io

import pytest
from PIL import Image

from forge_tui.cockpit.review import GateScreen
from forge_tui.cockpit.task_page.timeline import stays
from forge_tui.commands import gates, tasks
from forge_tui.commands.task_details import task_details
from tests.cockpit.review.scene import PLAN, driving, program
from tests.cockpit.support import press, text_of, toasts, until, write

ZIP = b"PK\x03\x04\x00\x00"


def reworked(scene):
    gates.reject(scene.workspace, scene.gate().id, "Name the fee.")
    return scene.work({"plans/refunds.md": PLAN + "\nThe fee is 0.50.\n"})


def test_time_attempts_and_decisions_go_to_their_stages(scene):
    gates.approve(scene.workspace, reworked(scene).id)
    found = stays(task_details(scene.workspace, scene.task().id), scene.clock.now + 7)
    assert [(stay.stage.name, stay.seconds, stay.decisions) for stay in found] == [
        ("coder", 480, []),
        ("plan", 180, ["rejected", "approved"]),
        ("merge", 7, []),
    ]
    assert [stay.attempts for stay in found[:2]] == [2, 2]


def test_the_time_between_an_ending_and_a_retry_is_not_counted(scene):
    scene.add()
    scene.clock.advance(10)
    tasks.cancel(scene.workspace, "refunds")
    scene.clock.advance(5000)
    task = tasks.retry(scene.workspace, "refunds")
    assert stays(task_details(scene.workspace, task.id), scene.clock.now + 5)[0].seconds == 15


async def test_the_page_follows_the_task_and_keeps_the_selection(scene):
    scene.add()
    async with driving(scene.page()) as pilot:
        await press(pilot, "j", "j")
        assert "Nothing has happened at this stage" in text_of(pilot.app)
        scene.work()
        await until(pilot, "plan awaits approval")
        assert pilot.app.screen.tab("timeline").selected.key == "stage 1"
        await press(pilot, "a")
        assert isinstance(pilot.app.screen, GateScreen)


async def test_one_key_starts_a_task_from_a_report(scene):
    scene.gate()
    async with driving(scene.page()) as pilot:
        await press(pilot, "j", "j", "A")
        await pilot.press("end", "ctrl+u")
        await write(pilot, "refunds")
        await press(pilot, "enter")
        assert "already under way" in text_of(pilot.app)
        await press(pilot, "2", "enter")
    assert PLAN.strip() in scene.task("refunds2").text


@pytest.mark.slow
async def test_a_check_is_overridden_with_a_reason(scene):
    scene.gate(failing=True)
    async with driving(scene.page()) as pilot:
        await press(pilot, "c", "j", "o")
        assert toasts(pilot.app) == ["mutation does not block the task."]
        await press(pilot, "j", "o")
        await write(pilot, "known flake")
        await press(pilot, "enter")
        await until(pilot, "checking at coder")
    assert [(o.check, o.reason) for o in scene.task().overrides] == [("tests", "known flake")]


@pytest.mark.slow
async def test_the_selected_check_is_rerun_and_its_log_is_one_key_away(scene):
    scene.gate(failing=True)
    async with driving(scene.page()) as pilot:
        await press(pilot, "c", "j", "j", "l")
        assert "[bold]the end" in text_of(pilot.app)
        await press(pilot, "escape", "u")
    assert scene.task().phase == "checking"
    assert [key for key in scene.task().facts if key.startswith("stale.")] == ["stale.tests"]


@pytest.mark.slow
async def test_work_in_the_shell_goes_back_through_the_checks(scene, tmp_path, monkeypatch):
    program(tmp_path, monkeypatch, "by-hand", "echo fix > fix.txt && git add -A && git commit -qm Fix")
    monkeypatch.setenv("SHELL", "by-hand")
    gate = scene.gate()
    async with driving(scene.page()) as pilot:
        await press(pilot, "s", "h", "y")
        await until(pilot, "Commits 2")
    assert (scene.task().phase, scene.now(gate).state) == ("checking", "void")


@pytest.mark.slow
async def test_a_binary_artifact_is_opened_after_a_yes_or_saved(scene, home, tmp_path, monkeypatch):
    opened = tmp_path / "opened"
    program(tmp_path, monkeypatch, "xdg-open open", f'cp "$1" "{opened}"')
    scene.gate({"out/build.zip": ZIP})
    async with driving(scene.page()) as pilot:
        await press(pilot, "j", "j", "O", "enter", "n")
        assert "no preview" in text_of(pilot.app)
        assert not opened.exists()
        await press(pilot, "O", "y", "ctrl+s", "enter")
    assert opened.read_bytes() == (home / "Downloads/out/build.zip").read_bytes() == ZIP


@pytest.mark.slow
async def test_an_ended_task_never_acts_on_a_newer_one_of_its_name(scene):
    scene.gate()
    async with driving(scene.page()) as pilot:
        await press(pilot, "h")
        tasks.cancel(scene.workspace, "refunds")
        newer = scene.add()
        await press(pilot, "y")
        assert "has ended" in toasts(pilot.app)[-1]
    assert scene.task() == newer


def test_the_page_opens_on_the_timeline(scene, picture):
    reworked(scene)
    picture(scene.page())


@pytest.mark.slow
@pytest.mark.parametrize("keys", ["j j", "c", "] ] j", "["], ids=["artifact", "evidence", "commit", "cost"])
def test_the_tabs_of_a_wide_page(scene, picture, keys):
    reworked(scene)
    picture(scene.page(), lambda pilot: press(pilot, *keys.split()), (200, 50))


@pytest.mark.slow
def test_an_image_is_previewed_beside_its_stage(scene, picture):
    image, content = Image.new("RGB", (8, 4), "navy"), io.BytesIO()
    image.paste("orange", (2, 1, 6, 3))
    image.save(content, "BMP")
    scene.gate({"out/chart.bmp": content.getvalue()})
    picture(scene.page(), lambda pilot: press(pilot, "j", "j"))
