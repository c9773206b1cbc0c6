import json

from forge_tui import notify
from forge_tui.notify import outbox
from tests.support import repos
from tests.support.swarm import cli
from tests.support.webhook import SECRET, Webhook


def configure(home, *urls):
    repos.write(home, {".config/forge-tui/config.toml": f"[notify]\nbell = false\nurls = {json.dumps(urls)}"})


def test_every_target_is_tried_outside_a_repository_and_one_failure_exits_1(home, tmp_path):
    with Webhook() as good, Webhook(500) as bad:
        configure(home, good.url, bad.url)
        done = cli("-C", tmp_path, "notify", "test", "--json")
    assert done.code == 1 and [it["arrived"] for it in json.loads(done.out)] == [True, False]
    assert len(good.received) == 1 and SECRET not in done.out + done.err


def test_a_repository_cannot_name_a_target(tmp_path):
    with Webhook() as hook:
        shop = repos.new_repo(tmp_path / "shop", {"forge.toml": f'[notify]\nurls = ["{hook.url}"]\n'})
        done = cli("-C", shop, "notify", "test")
    assert done.code == 0 and "No target" in done.err and not hook.received


def test_a_failed_delivery_is_listed_with_its_reason_and_resent(swarm, home):
    configure(home, "nonsense")
    notify.enqueue(swarm.store, notify.Targets(("nonsense",), False), "failed", "tea failed", "", None, "k")
    outbox.set_aside(swarm.store, notify.listing(swarm.store)[0][1], "HTTP 404")
    (failed,) = swarm.json("notify", "list")
    assert (failed["state"], failed["answer"], failed["title"]) == ("failed", "HTTP 404", "tea failed")
    assert "No daemon is running" in swarm.cli("notify", "resend", failed["id"])
    assert [it["state"] for it in swarm.json("notify", "list")] == ["pending"]
    assert swarm.attempt("notify", "resend", "9").code == 1
