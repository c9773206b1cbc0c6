import signal
from unittest.mock import Mock

import pytest

from forge_tui import notify
from forge_tui.config.user import user_file
from forge_tui.notify.phone.settings import Phone
from forge_tui.notify.phone.subscription import Subscription
from forge_tui.sandbox import bubblewrap
from tests.support.ntfy import TOKEN, TOPIC, ntfy  # noqa: F401
from tests.support.swarm import CODER, MERGE, PLAN, WORKER, Swarm, stage
from tests.support.waiting import wait_for
from tests.support.webhook import Webhook

pytestmark = [pytest.mark.real_hosts, pytest.mark.timeout(600)]


@pytest.fixture
def phone(ntfy, monkeypatch):  # noqa: F811
    monkeypatch.setenv("PHONE_LOGIN", TOKEN)
    accepts = "unconfined = true" if bubblewrap.obstacle() else ""
    user_file().parent.mkdir(parents=True)
    user_file().write_text(
        f'[notify.phone]\nserver = "{ntfy.url}"\ntopic = "{TOPIC}"\ntoken_env = "PHONE_LOGIN"\n{accepts}\n'
    )
    return ntfy


def refusals(swarm):
    return [event.data["reason"] for event in swarm.events("phone_refused")]


def test_a_task_lands_by_phone_while_the_server_and_the_daemon_are_killed(swarm, phone):
    swarm.configure(CODER + PLAN + MERGE).start()
    swarm.add("tea")
    coder = swarm.role("coder")
    coder.take()
    coder.helper("ask", "Green or black?")
    question = phone.notice("Green or black?")
    phone.reply(question, "Green,\u2028and 熱い")
    phone.notice("is answered")
    assert "Green,\u2028and 熱い" in coder.helper("next").out

    phone.kill()
    coder.commit({"plan.md": "Boil the water.\n" + '"茶"\n' * 5000})
    coder.hand_off()
    gate = swarm.gate("plan")
    wait_for(
        lambda: any("not reached" in (it["answer"] or "") for it in swarm.json("notify", "list")), "a try"
    )
    phone.start()
    first = phone.notice(f"plan (gate {gate.id}) for tea needs you")
    assert "│ Boil the water." in first["message"]
    assert "Change: 1 file, +5001 -0" in first["message"]
    assert "attachment" not in first
    phone.reply(first, "Warm the pot first.")
    assert "Warm the pot first." in coder.take()
    commit = coder.commit({"plan.md": "Warm the pot.\n"})
    coder.hand_off()
    second = phone.notice("│ Warm the pot.")
    phone.press(first, "Approve")
    phone.notice("the gate is rejected already")

    swarm.settle().end_daemon(signal.SIGKILL)
    phone.press(second, "Approve")
    phone.kill()
    swarm.start()
    phone.start()
    swarm.until("tea", "done")
    phone.notice("is approved")
    phone.press(second, "Approve")
    phone.notice("used already")
    assert swarm.git("show", "main:plan.md") == "Warm the pot."
    assert refusals(swarm) == ["stale", "replayed"]
    approval = swarm.events("gate_approved")[-1]
    assert (approval.commit, approval.data["via"], approval.text) == (commit, "phone", "plan, from the phone")
    assert swarm.end_daemon() == 0

    buttons = [button for notice in (question, first, second) for button in notice["actions"]]
    assert TOKEN not in str(buttons)
    secrets = [TOKEN, TOPIC, *((it.get("body") or it["value"]).strip().rpartition("-")[2] for it in buttons)]
    stored = b"".join(path.read_bytes() for path in swarm.root.parent.rglob("*") if path.is_file())
    assert b"from the phone" in stored
    assert [secret for secret in secrets if secret.encode() in stored] == []


def test_two_projects_share_a_topic(swarm, phone, tmp_path):
    (tmp_path / "other").mkdir()
    other = Swarm(tmp_path / "other", confined=True)
    try:
        for project, name in ((swarm, "tea"), (other, "jam")):
            project.configure(CODER + PLAN + MERGE).start().add(name)
            project.role("coder").work({f"{name}.txt": name})
        phone.press(phone.notice("for jam needs you"), "Reject")
        phone.press(phone.notice("for tea needs you"), "Approve")
        swarm.until("tea", "done")
        assert "Rejected from the phone" in other.role("coder").take()
        assert refusals(swarm) == refusals(other) == other.events("gate_approved") == []
    finally:
        other.close()


def test_a_role_finds_neither_the_topic_nor_the_token(swarm, phone, home):
    if bubblewrap.obstacle():
        pytest.skip("there is no sandbox here")
    dotfiles = home / "dotfiles"
    dotfiles.mkdir()
    (dotfiles / "readme").write_text("in plain sight")
    user_file().symlink_to(user_file().rename(dotfiles / "forge.toml"))
    look = f"cat {user_file()} {dotfiles}/*; env"
    swarm.script(
        "coder.start", f"({look}) > {swarm.scripts}/part 2>&1; mv {swarm.scripts}/part {swarm.scripts}/seen"
    )
    top = f'sandbox_paths = ["{swarm.scripts}", "{dotfiles}"]'
    swarm.configure(CODER + MERGE, '[roles.coder]\npass_env = ["PHONE_LOGIN"]', top=top).start().add("tea")
    wait_for((swarm.scripts / "seen").exists, "the role to look")
    seen = (swarm.scripts / "seen").read_text()
    assert "in plain sight" in seen
    assert "SWARMFORGE_ROLE" in seen
    assert TOPIC not in seen
    assert TOKEN not in seen


def test_notify_test_tells_whether_the_buttons_can_post(swarm, phone):
    swarm.configure()
    assert [it["arrived"] for it in swarm.json("notify", "test")] == [True, True]
    phone.kill()
    phone.start(open_buttons=False)
    done = swarm.attempt("notify", "test", "--json")
    assert (done.code, "HTTP 403. Let everyone write" in done.out) == (1, True)
    user_file().write_text(f'{user_file().read_text()}button_token = "{TOKEN}"\n')
    assert [it["arrived"] for it in swarm.json("notify", "test")] == [True, True]


def test_no_proxy_sees_what_goes_over_plain_http(swarm, phone, monkeypatch):
    with Webhook(502) as proxy:
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
        assert [it["arrived"] for it in swarm.configure().json("notify", "test")] == [True, True]


def test_a_refused_token_raises_an_alert_until_the_config_is_mended(swarm, phone):
    good = user_file().read_text()
    user_file().write_text(good.replace('token_env = "PHONE_LOGIN"', 'token = "tk_wrong"'))
    swarm.configure().start()
    assert (
        swarm.alert("notice").text
        == "Answers from the phone cannot be heard: HTTP 401. The server does not know the token."
    )
    user_file().write_text(good)
    wait_for(lambda: swarm.events("config_loaded") and not swarm.store.open_alerts(), "the alert to end")


def test_a_message_that_fails_is_read_again_and_holds_up_no_other(phone):
    heard = []

    def receive(message):
        heard.append(message.text)
        if len(heard) == 1:
            raise OSError

    for text in ("first", "second"):
        phone.client.post(f"{phone.url}/{TOPIC}-answers", content=text).raise_for_status()
    listener = Mock(since=lambda: 0, receive=receive)
    subscription = Subscription(Phone(phone.url, TOPIC, TOKEN), listener)
    try:
        wait_for(lambda: listener.catch_up_to.called, "the subscription to catch up")
    finally:
        subscription.close(patience=30)
    assert sorted(heard[:2]) == sorted(heard[2:]) == ["first", "second"]
    listener.report.assert_any_call("one could not be carried out (OSError)")


def test_an_override_has_buttons_only_once_the_config_lists_it(swarm, phone):
    failing = '[checks.tests]\nrun = "test ! -e tea.txt"'
    swarm.configure(stage("role", "coder", checks=["tests"], max_failures=1) + MERGE, failing)
    swarm.script("coder", WORKER).start().add("tea")
    gate = swarm.gate("escalation")
    plain = phone.notice(f"forge-tui gate show {gate.id}")
    assert "does not list override" in plain["message"]
    assert "actions" not in plain
    user_file().write_text(f'{user_file().read_text()}gates = ["override"]\n')
    wait_for(lambda: swarm.events("config_loaded"), "the config to load")
    wait_for(lambda: swarm.events("notice_delivered"), "the first notice to be recorded")
    swarm.settle()
    sent = (row for notice, row in notify.listing(swarm.store) if notice.gate and row.label == "phone")
    swarm.cli("notify", "resend", next(sent).id)
    notice = phone.notice("send this topic the code")
    assert "Checks failed: tests" in notice["message"]
    phone.press(notice, "Approve")
    swarm.until("tea", "done")
    assert [event.data["check"] for event in swarm.events("override")] == ["tests"]
