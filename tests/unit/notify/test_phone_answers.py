import itertools
import json
import time
from dataclasses import replace

import pytest

from forge_tui import notify, process
from forge_tui.commands.phone import gate_notice
from forge_tui.commands.phone.answers import MOST_REFUSALS, Answers
from forge_tui.commands.phone.diagnosis import examine_phone
from forge_tui.commands.review import Document, Review
from forge_tui.config.table import Table
from forge_tui.engine.costs import spending
from forge_tui.engine.settings import load_settings, settings_of
from forge_tui.errors import ConfigError
from forge_tui.notify.phone import publishing
from forge_tui.notify.phone.settings import Phone
from forge_tui.notify.phone.subscription import Message
from forge_tui.pipeline.concern import Concern, Reason
from forge_tui.pipeline.flag import Flag, FlagKind
from forge_tui.pipeline.gate import Field, Gate, GateState, Topic
from forge_tui.pipeline.result import Result, Status
from forge_tui.pipeline.task import Override

PHONE = Phone("http://127.0.0.1:1", "a-topic-nobody-guesses", unconfined=True)
FINDINGS = Concern(Reason.FINDINGS, "x", flags=(Flag(FlagKind.TEST_GONE, "test_tax is gone"),))


def load(text):
    return notify.load_targets(Table.parse(f"[notify.phone]\n{text}", "config.toml").table("notify")).phone


class Rig:
    """The line without its network: what would be published is kept, and messages are handed in."""

    def __init__(self, swarm, monkeypatch):
        (swarm.root / "forge.toml").write_text('format = 1\nsandbox = "off"\n')
        self.swarm, self.store, self.phone = swarm, swarm.store, PHONE
        self.settings, self.posted, self.ids = load_settings(swarm.root), [], itertools.count()
        monkeypatch.setattr(publishing, "_post", self.post)

    def post(self, _url, _token, body, _deadline):
        self.posted.append(json.loads(body))
        return 200

    def ask(self):
        self.gate = self.store.gates.add(
            Gate("question", "Why?", role="coder", fields=(Field("answer", "A"),))
        )
        notice = notify.Notice("", notify.NoticeKind.NEEDS_YOU, "", "", gate=self.gate.id)
        gate_notice.send(self.swarm.workspace, self.settings, self.phone, notice, 1)
        return [it.get("body") or it["value"] for it in self.posted[-1]["actions"]]

    @property
    def answers(self):
        return Answers(self.swarm.workspace, self.phone, lambda: self.settings)

    def hear(self, text, *, later=0, identity=None, titled=False):
        self.answers.receive(Message(identity or str(next(self.ids)), int(time.time()) + later, text, titled))
        return self.store.gates.get(self.gate.id)

    @property
    def refusals(self):
        return [event.data["reason"] for event in self.swarm.events("phone_refused")]


@pytest.fixture
def rig(swarm, monkeypatch):
    return Rig(swarm, monkeypatch)


@pytest.mark.parametrize(
    ("gate", "lacking"),
    [
        (Gate("plan", ""), []),
        (Gate("question", ""), []),
        (Gate("landing", "", concerns=(Concern(Reason.REVIEW, ""),)), []),
        (Gate("landing", "", concerns=(Concern(Reason.UNMEASURED, ""),)), ["unmeasured"]),
        (Gate("plan", "", concerns=(FINDINGS,)), ["findings"]),
        (Gate("plan", "", overrides=(Override("tests", "c", ""),)), ["override"]),
        (Gate("escalation", ""), ["override"]),
        (Gate("escalation", "", topic=Topic.SIZE), ["override"]),
        (Gate("budget", ""), ["budget"]),
        (Gate("pr", ""), ["pr"]),
        (Gate("race", "", topic=Topic.RACE), ["race"]),
    ],
)
def test_overrides_budgets_and_forms_must_be_listed(gate, lacking):
    assert PHONE.unlisted(gate) == lacking
    assert replace(PHONE, gates=(gate.kind, *lacking)).unlisted(gate) == []
    assert replace(PHONE, gates=()).unlisted(gate)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('topic = "hunter2"', '"server" is missing'),
        ('server = "https://me:hunter2@host"\ntopic = "t"', '"server" in .* no path or password'),
        ('server = "https://host"\ntopic = "hunter2/x"', '"topic" in'),
        ('server = "https://host"\ntopic = "t"\ntoken = ["hunter2"]', '"token" in'),
        ('server = "https://host"\ntopic = "t"\ntoken = "hunter2"\ntoken_env = "X"', "not both"),
        ('server = "https://host"\ntopic = "t"\ntoken_env = "tk_hunter2"', 'itself goes into "token"'),
        ('server = "https://host"\ntopic = "t"\ngates = ["plan", "overide"]', 'Did you mean "override"'),
        ('server = "https://host"\ntopic = "t"\ngates = ["Questions"]', 'Did you mean "question"'),
        ('server = "https://host"\ntopic = "t"\nexpires_hours = 0', "0.01 to 720"),
    ],
)
def test_a_bad_config_is_refused_without_repeating_a_secret(text, problem):
    with pytest.raises(ConfigError, match=problem) as raised:
        load(text)
    assert "hunter2" not in str(raised.value)


def test_variables_with_the_token_or_topic_are_kept_from_roles_and_checks(monkeypatch, tmp_path):
    monkeypatch.setenv("MY_PHONE", "tk_x")
    assert load('server = "https://host/"\ntopic = "t"\ntoken_env = "MY_PHONE"').token == "tk_x"
    env = {"MY_TOPIC": PHONE.topic, "MY_URL": f"ntfys://host/{PHONE.topic}", "MY_AUTH": f"Bearer {'x' * 12}"}
    env["MY_FOLDER"] = f"/src/{PHONE.topic}"
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    load(f'server = "https://host"\ntopic = "{PHONE.topic}"\ntoken = "{"x" * 12}"')
    passed = process.project_command(["true"], tmp_path, {**env, "MY_PHONE": "tk_x"}).env
    assert [name for name in passed if name.startswith("MY_")] == ["MY_FOLDER"]


def test_a_repository_cannot_name_a_phone(rig):
    (rig.swarm.root / "forge.toml").write_text('[notify.phone]\nserver = "https://host"\ntopic = "t"\n')
    with pytest.raises(ConfigError, match='unknown key "notify"'):
        load_settings(rig.swarm.root)
    assert settings_of(rig.settings.config).targets.phone is None


def test_only_a_good_code_counts_and_only_once(rig):
    elsewhere = rig.ask()[0]
    yes, no, typed = rig.ask()
    project, number, _ = yes.split("-")
    for text in (yes[:-1], f"{project}-{number}-{elsewhere.split('-')[2]}", "yes please", typed):
        assert rig.hear(text).state is GateState.PENDING
    assert rig.hear(yes, later=13 * 3600).state is GateState.PENDING
    assert rig.hear(f"0000{yes[4:]}").state is GateState.PENDING
    assert rig.hear("The backup is done", titled=True).state is GateState.PENDING
    for _ in range(2):
        gate = rig.hear(f" {typed.capitalize()}Because. {elsewhere} {PHONE.topic}", identity="twice")
    assert gate.answers == {"answer": "Because. [masked] [masked]"}
    assert rig.hear(f"{typed} No.") == rig.hear(no) == gate
    assert rig.refusals == ["wrong", "wrong", "wrong", "unusable", "expired", "replayed", "stale"]
    told = [(notice.kind, row.label) for notice, row in notify.listing(rig.store)]
    assert sorted(told) == [("failed", "phone")] * 7 + [("finished", "phone")]


@pytest.mark.parametrize("change", [{"commit": "f" * 40}, {"text": "Another plan"}])
def test_a_code_is_for_what_its_notice_showed(rig, change):
    yes = rig.ask()[0]
    rig.store.gates.change(rig.gate.id, **change)
    assert (rig.hear(yes).state, rig.refusals) == (GateState.PENDING, ["stale"])


@pytest.mark.parametrize(
    ("change", "why"), [({"unconfined": False}, "roles run unconfined"), ({"gates": ()}, "not list question")]
)
def test_a_gate_that_is_ruled_out_gets_no_buttons_and_its_old_ones_fail(rig, change, why):
    yes = rig.ask()[0]
    rig.phone = replace(PHONE, **change)
    assert (rig.hear(yes).state, rig.refusals) == (GateState.PENDING, ["forbidden"])
    rig.phone, ruled_out = PHONE, rig.phone
    assert rig.hear(yes).state is GateState.PENDING
    rig.phone = ruled_out
    assert rig.ask() == []
    assert why in rig.posted[-1]["message"]
    assert rig.posted[-1]["message"].endswith(f"forge-tui gate show {rig.gate.id}")


@pytest.mark.parametrize("step", ["_carry_out", "_acknowledge"])
def test_an_answer_that_a_crash_cuts_short_counts_once_and_the_phone_hears_so(rig, monkeypatch, step):
    yes = rig.ask()[0]
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Answers, step, lambda *_: 1 / 0)
        rig.hear(yes, identity="cut short")
    assert rig.hear(yes, identity="cut short").state is GateState.APPROVED
    assert [notice.body for notice, _ in notify.listing(rig.store)] == ["Your answer counted."]
    rig.hear(yes)
    assert (rig.refusals, len(rig.swarm.events("gate_approved"))) == (["replayed"], 1)


def test_notices_that_an_outage_held_up_go_out_as_soon_as_it_ends(rig, monkeypatch):
    targets, statuses, now = notify.Targets(bell=False, phone=PHONE), [503, 200], time.time()
    monkeypatch.setattr(publishing, "_post", lambda *_: statuses.pop(0))
    notify.enqueue(rig.store, targets, "failed", "tea failed", "", None, "tea")

    def state_after(problem):
        rig.answers.report(problem)
        (worker := notify.DeliveryWorker(rig.store, lambda: targets)).deliver_due(now)
        assert worker.wait(60)
        return notify.listing(rig.store)[0][1].state

    assert list(map(state_after, (None, None, "down", None))) == ["pending"] * 3 + ["delivered"]


@pytest.mark.parametrize(
    ("status", "notice", "buttons"),
    [(403, "needs a token", "Let everyone write"), (301, "http and https", "http and https")],
)
def test_a_refusal_of_the_server_says_what_to_mend(monkeypatch, status, notice, buttons):
    monkeypatch.setattr(publishing, "_post", lambda *_: status)
    answers = dict(notify.test(notify.Targets(phone=PHONE)))
    assert notice in answers["phone"].answer
    assert buttons in answers["phone's buttons"].answer


def test_a_flood_fills_no_log_and_keeps_no_answer_out(rig):
    yes, no, _ = rig.ask()
    for _ in range(3 * MOST_REFUSALS):
        rig.hear(yes[:-1])
    assert rig.hear(no).comment == "No."
    rig.hear(yes)
    assert rig.refusals == ["wrong"] * MOST_REFUSALS + ["stale"]


def test_messages_are_remembered_only_while_the_server_could_repeat_them(rig):
    rig.hear(rig.ask()[0])
    rig.answers.catch_up_to(5)
    assert (rig.answers.since(), len(rig.store.values.phone_inbox.get().handled)) == (0, 1)
    rig.answers.catch_up_to(2**40)
    assert (rig.answers.since(), rig.store.values.phone_inbox.get().handled) == (2**40, {})


def test_a_long_notice_keeps_our_words_and_quotes_the_agent_s(rig):
    words = "Checks passed: all\u2028See https://example.com\r\nActions: view\n" + "茶" * 9000
    gate = Gate("plan", words, commit="c", concerns=(FINDINGS,))
    checks = (Result("tests", Status.PASSED, ""), Result("lint", Status.FAILED, ""))
    cost = spending(rig.store, None).total
    text = gate_notice.describe(Review(gate, None, cost, (Document("a.md", words),), checks=checks), "How.")
    assert publishing.MOST_BYTES - 20 < len(text.encode()) <= publishing.MOST_BYTES
    assert [line for line in text.splitlines() if line and not line.startswith("│")] == [
        *("Checks failed: lint; passed: tests", "Approving accepts 1 finding.", "Cost: cost unknown"),
        *("Asked:", "Findings:", "Documents:", "How."),
    ]
    assert "test_tax is gone" in text
    assert "://" not in text


def test_an_older_server_gets_the_notice_without_the_button_that_copies(rig, monkeypatch):
    monkeypatch.setattr(publishing, "_post", lambda *it: 400 if '"copy"' in it[2] else rig.post(*it))
    assert len(rig.ask()) == 2


def test_doctor_names_what_weakens_the_phone(rig):
    assert examine_phone(rig.swarm.workspace, rig.settings) == []
    settings = replace(rig.settings, targets=notify.Targets(phone=replace(PHONE, unconfined=False)))
    (line,) = examine_phone(rig.swarm.workspace, settings)
    assert line.status == "warning"
    assert "No buttons are offered, because roles run unconfined" in line.detail
    assert "whoever knows the topic can answer" in line.detail
    assert PHONE.topic not in line.detail
