import pytest

from forge_tui.pipeline.gate import Field
from tests.cockpit.review.scene import driving
from tests.cockpit.support import press, text_of, until, write

BODY = "# Refunds\n\n" + "".join(f"- **point** [b]{n}[/b]\n" for n in range(60))
FIELDS = (
    Field("title", "Title", "Add refunds"),
    Field("draft", "Draft", "no", ("yes", "no")),
    Field("rounds", "Rounds", "2", numeric=True),
    Field("body", "Body", BODY, multiline=True),
)


def question(scene):
    fields = (Field("answer", "Answer", multiline=True),)
    return scene.open("question", "Is the [b]fee[/b] refunded too?", role="coder", fields=fields)


async def test_y_in_the_answer_box_is_a_letter_and_the_answer_survives_leaving(scene):
    gate = question(scene)
    async with driving(scene.at(gate)) as pilot:
        await press(pilot, "y", "enter", "r", "escape")
    assert scene.now(gate).state == "pending"
    async with driving(scene.at(gate)) as pilot:
        await press(pilot, "ctrl+s")
    assert scene.store.queue("coder")[0].body.endswith("operator:\ny\nr")


@pytest.mark.slow
async def test_an_empty_answer_is_sent_only_after_asking(scene):
    gate = question(scene)
    async with driving(scene.at(gate)) as pilot:
        await press(pilot, "ctrl+s")
        assert scene.now(gate).state == "pending"
        await press(pilot, "y")
    assert "Go ahead" in scene.store.queue("coder")[0].body


async def test_an_escalation_is_overridden_only_with_a_reason(scene):
    gate = scene.gate(failing=True)
    async with driving(scene.at(gate)) as pilot:
        await until(pilot, "y override")
        assert "y approve" not in text_of(pilot.app)
        await press(pilot, "y", "enter")
        assert "needs a reason" in text_of(pilot.app)
        await write(pilot, "flaky on this machine")
        await press(pilot, "enter")
        assert pilot.app.results == [None]
    assert [(o.check, o.reason) for o in scene.task().overrides] == [("tests", "flaky on this machine")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "phase"), [("u", "checking"), ("X y", "failed"), ("X n", "gated"), ("r x ctrl+s", "queued")]
)
async def test_an_escalation_can_be_rerun_ended_or_sent_back(scene, keys, phase):
    async with driving(scene.at(scene.gate(failing=True))) as pilot:
        await press(pilot, *keys.split())
    assert (scene.task().phase, scene.task().overrides) == (phase, ())


async def test_a_refused_answer_shows_its_error_and_keeps_every_field(scene):
    gate = scene.open("form", "Fill this in.", fields=FIELDS)
    async with driving(scene.at(gate)) as pilot:
        await press(pilot, "tab", "y", "enter", "enter", "up", "enter", "tab", "x", "ctrl+s")
        assert 'must be a number, not "x"' in text_of(pilot.app)
        assert scene.now(gate).state == "pending"
        await press(pilot, "backspace", "5", "ctrl+s")
    assert scene.now(gate).answers == {"title": "y", "draft": "yes", "rounds": "5", "body": BODY}


@pytest.mark.slow
async def test_long_text_is_shown_whole_and_unrendered_and_y_takes_the_defaults(scene):
    gate = scene.open("form", f"{BODY}{'word ' * 60}LAST", fields=FIELDS[:3])
    async with driving(scene.at(gate)) as pilot:
        assert "- **point** [b]0[/b]" in text_of(pilot.app)
        await press(pilot, "G")
        await until(pilot, "LAST")
        assert "Rounds" in text_of(pilot.app)
        await press(pilot, "y")
    assert scene.now(gate).answers == {"title": "Add refunds", "draft": "no", "rounds": "2"}


@pytest.mark.slow
async def test_refusing_a_budget_pauses_the_task(scene):
    gate = scene.open("budget", "refunds has spent $5.10 of $5.", task=scene.add().id)
    async with driving(scene.at(gate)) as pilot:
        assert "$5.10" in text_of(pilot.app)
        await press(pilot, "r", "enter")
    assert scene.task().paused


@pytest.mark.slow
def test_a_question_opens_in_its_answer_box(scene, picture):
    picture(scene.at(question(scene)), lambda pilot: write(pilot, "Yes, all of it."))


@pytest.mark.slow
def test_an_escalation_opens_on_its_report(scene, picture):
    picture(scene.at(scene.gate(failing=True)))


@pytest.mark.slow
def test_a_gate_with_fields_opens_on_its_form(scene, picture):
    picture(scene.at(scene.open("form", "Open a pull request.\n**main** is 2 behind.", fields=FIELDS)))


@pytest.mark.slow
async def test_an_escalation_with_its_own_choices_is_a_form(scene):
    choice = Field("decision", "Go on?", "continue", ("continue", "fail"))
    gate = scene.open("escalation", "More feedback after 2 rounds", fields=(choice,))
    async with driving(scene.at(gate)) as pilot:
        assert "Go on?" in text_of(pilot.app)
        await press(pilot, "u", "y")
    assert scene.now(gate).answers == {"decision": "continue"}


async def test_a_gate_and_its_tasks_page_lead_to_each_other(scene):
    async with driving(scene.at(scene.gate())) as pilot:
        gate = pilot.app.screen
        await press(pilot, "b")
        await until(pilot, "The whole story")
        await press(pilot, "a")
        assert pilot.app.screen is gate
