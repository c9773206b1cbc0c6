"""Which hosts the fence lets through. Nothing here opens a connection or looks up a name."""

import json
from dataclasses import replace

import pytest

from forge_tui.agents.backend import load_backends
from forge_tui.commands import alerts, network
from forge_tui.config.table import Table
from forge_tui.engine import refusals
from forge_tui.engine.fence import Fence, backend_hosts, ledger_of
from forge_tui.engine.settings import load_settings
from forge_tui.engine.workspace import Workspace
from forge_tui.environments import registries
from forge_tui.environments.tree import Tree
from forge_tui.errors import ConfigError
from forge_tui.pipeline.hosts import Host, reachable
from forge_tui.pipeline.result import Result, Status
from forge_tui.repo.submodules import CannotFetch
from forge_tui.sandbox.fence import policy
from forge_tui.sandbox.fence.ledger import MOST_WAITING, Ledger, Refusal
from forge_tui.sandbox.fence.routes import upstream_for
from tests.support.repos import commit, git, new_repo, write
from tests.unit.sandbox.rig import program

FAILED = Result("tests", Status.FAILED, "exit 1")


def hosts(text):
    return [Host.parse(word) for word in text.split()]


@pytest.mark.parametrize(
    ("spellings", "usual"),
    [
        ("Shop.Example. shop.example", "shop.example"),
        ("127.1 2130706433 0x7f.0.0.1 0177.0.0.1 ::ffff:127.0.0.1 [::ffff:7f00:1] 127.0.0.1.", "127.0.0.1"),
        ("[0:0::1]:80 [::1]:080", "[::1]:80"),
    ],
)
def test_every_spelling_of_a_host_reads_as_the_same(spellings, usual):
    assert set(map(str, hosts(spellings))) == {usual}


def test_what_is_no_host_is_refused():
    wrong = (
        "* *. a.*.b *a.b a..b a:0 a:65536 a: a:b http://a a/b u@a 1.2.3.4.5 *.1 [a] fe80::1%lo é.fr \u212a.a"
    )
    for text in (*wrong.split(), "", "a b", "a\n", "a" * 64, "a." * 200):
        with pytest.raises(ValueError):
            Host.parse(text)


def test_a_rule_covers_its_port_or_every_port_and_a_star_only_subdomains():
    rules = hosts("a.test b.test:443 *.c.test")
    inside, outside = "a.test:1 b.test:443 x.c.test:1 x.y.c.test:2", "x.a.test:1 b.test:80 c.test:1 xc.test:1"
    assert [host for host in hosts(f"{inside} {outside}") if host.is_in(rules)] == hosts(inside)


def test_only_public_and_listed_addresses_of_a_name_are_used():
    private = """127.0.0.2 10.0.0.1 172.16.0.1 192.168.0.1 169.254.0.9 100.64.0.1 0.0.0.0 224.0.0.1 ::1 ::
        fe80::1 fc00::1 fec0::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::"""
    used = "1.2.3.4 2600::1 64:ff9b::1.2.3.4 10.0.0.7"
    assert reachable(hosts(f"{private} {used}"), hosts("*.test 10.0.0.7")) == hosts(used)


def test_a_name_is_looked_up_once_and_only_if_it_is_listed(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(policy, "resolve", lambda host: asked.append(host) or hosts("10.0.0.1:80 1.2.3.4:80"))
    fence = policy.Policy(Ledger(tmp_path), tuple(hosts("a.test")), quiet=tuple(hosts("quiet.test")))
    assert fence.addresses(Host("a.test", 80)) == hosts("1.2.3.4:80")
    for host in hosts("b.test:80 quiet.test:80"):
        with pytest.raises(policy.Refused):
            fence.addresses(host)
    assert asked == hosts("a.test:80")
    assert [refusal.host for refusal in fence.ledger.take_waiting()] == hosts("b.test:80")


def test_no_proxy_exempts_domains_ports_and_networks():
    proxies = {"all": "proxy.test:3128", "no": ".a.test, b.test:80,10.0.0.0/8,::1,odd/"}
    exempt, others = "a.test:1 x.a.test:1 b.test:80 10.1.1.1:1 [::1]:1", "xa.test:1 b.test:81 11.0.0.1:1"
    assert [it for it in hosts(f"{exempt} {others}") if not upstream_for(proxies, "http", it)] == hosts(
        exempt
    )
    assert upstream_for(proxies | {"no": "*"}, "http", Host("c.test", 80)) is None


def test_a_backend_has_its_own_hosts_and_those_that_the_operator_points_it_to(home):
    write(
        home, {".codex/config.toml": 'base_url = "http://localhost:4000/v1"\n# base_url = "https://old.test"'}
    )
    backends = load_backends({"mine": Table({"extends": "codex", "hosts": ["mine.test"]})})
    env = {
        "HOME": str(home),
        "OPENAI_BASE_URL": "https://k@gate.test/v1",
        "ANTHROPIC_BASE_URL": "https://no.test",
    }
    found = set(backend_hosts(backends["mine"], env)) - set(backends["codex"].hosts.own)
    assert found == set(hosts("mine.test gate.test:443 localhost:4000 127.0.0.1:4000"))
    assert Host("api.anthropic.com", 443) not in backend_hosts(backends["codex"], env)


def test_committed_settings_name_registries_and_other_addresses_are_none(tmp_path):
    files = {
        "web/.npmrc": "@a:registry=https://a.test/npm/\n; registry=https://no.test\nproxy=http://no.test",
        ".yarnrc.yml": 'npmRegistryServer: "https://b.test"',
        "requirements-dev.txt": "-i http://c.test:81/simple\nx @ https://no.test/registry  # https://no.test",
        "pyproject.toml": '[project.urls]\na = "https://no.test"\n[[tool.uv.index]]\nurl = "https://u:p@d.test"',
        ".cargo/config.toml": '[registries.ours]\nindex = "sparse+https://e.test/"',
        "pom.xml": "<url>https://no.test</url><repository><id>a</id><url>https://f.test/m</url></repository>",
    }
    found = registries.of_commit(Tree(new_repo(tmp_path / "shop", files)))
    assert set(found) == set(hosts("a.test:443 b.test:443 c.test:81 d.test:443 e.test:443 f.test:443"))


def test_the_tools_that_a_project_uses_are_asked_for_their_registries(tmp_path, home, monkeypatch):
    program(tmp_path / "bin/npm", "echo https://a.test/; echo see https://no.test >&2")
    program(tmp_path / "bin/go", "echo https://b.test,direct; echo c.test+key")
    program(tmp_path / "bin/yarn", "echo https://no.test")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    monkeypatch.setenv("CARGO_HOME", str(home))
    write(home, {"registry/index/d.test-1a/config.json": json.dumps({"dl": "https://e.test/crates"})})
    root = new_repo(tmp_path / "shop", dict.fromkeys(("package.json", "go.mod", "Cargo.toml"), ""))
    found = [host for host in registries.of_operator(Tree(root)) if host.name.endswith(".test")]
    assert found == hosts("a.test:443 b.test:443 c.test:443 d.test:443 e.test:443")


@pytest.mark.slow
def test_pip_gives_its_defaults_unless_it_is_set_to_a_mirror(tmp_path, monkeypatch):
    tree = Tree(new_repo(tmp_path / "shop", {"shop.py": ""}))
    monkeypatch.setattr("os.environ", {"PIP_CONFIG_FILE": "/dev/null", "HOME": str(tmp_path)})
    defaults = set(registries.of_operator(tree))
    monkeypatch.setenv("PIP_INDEX_URL", "https://mirror.test/simple")
    mirrored = set(registries.of_operator(tree))
    assert (len(defaults - mirrored), mirrored - defaults) == (2, {Host("mirror.test", 443)})


def test_registries_come_from_the_base_and_open_no_private_address_of_the_users_fence(bare_cell, home):
    commit(bare_cell.root, {".npmrc": "registry=https://base.test\n@a:registry=http://10.0.0.1:81"}, "Mirror")
    commit(bare_cell.worktree, {".npmrc": "registry=https://task.test"}, "Work")
    write(bare_cell.root, {".npmrc": "registry=https://draft.test"})

    def listed():
        return list(Fence.of(bare_cell.workspace, bare_cell.config(network="listed")).for_checks().hosts)

    assert listed() == hosts("base.test:443 10.0.0.1:81")
    write(home, {".config/forge-tui/config.toml": 'network = "listed"'})
    assert listed() == hosts("base.test:443")
    write(home, {".config/forge-tui/config.toml": "half an edit"})
    assert listed() == hosts("base.test:443")


def test_a_wrong_host_in_the_config_is_named(bare_cell):
    with pytest.raises(ConfigError, match=r'"https://a\.test" in "allow_hosts" is not a host'):
        bare_cell.config(allow_hosts=["https://a.test"])


@pytest.mark.parametrize("table", ["keys", "notify", "prices", "agents.mine.env"])
@pytest.mark.parametrize("line", ['network = "listed"', 'allow_hosts = ["a.test"]'])
def test_a_fence_at_the_end_of_the_users_config_is_refused(tmp_path, home, table, line):
    write(home, {".config/forge-tui/config.toml": f"[{table}]\n{line}"})
    with pytest.raises(ConfigError, match=r"config\.toml:2: .* Move it above the first"):
        load_settings(new_repo(tmp_path / "shop", {"forge.toml": ""}))


def test_a_fence_at_the_end_of_forge_toml_is_refused(tmp_path):
    with pytest.raises(ConfigError, match=r"no effect in \[roles\.coder\.env\]"):
        load_settings(new_repo(tmp_path / "shop", {"forge.toml": '[roles.coder.env]\nnetwork = "listed"'}))


def test_a_refused_address_is_explained_by_its_name():
    result = refusals.excuse(FAILED, [Refusal(Host("10.0.0.1", 443), name="mirror.test")])
    assert result.summary.endswith("refused 10.0.0.1:443 (a private address of mirror.test)")
    assert "network allow 10.0.0.1:443" in result.operator_advice


@pytest.mark.parametrize(
    ("output", "explained"),
    [("[Errno 111] Connection refused", True), ("connect ECONNREFUSED", True), ("1 != 2", False)],
)
def test_a_failure_to_connect_points_to_the_private_loopback_and_is_not_excused(tmp_path, output, explained):
    write(tmp_path, {"log": output})
    result = refusals.excuse(replace(FAILED, log=str(tmp_path / "log")), [])
    assert ("allow 127.0.0.1:PORT" in result.operator_advice, result.fault) == (explained, None)


def test_a_loopback_host_that_reaches_nothing_is_pointed_out(swarm):
    workspace = swarm.configure(top='network = "listed"').workspace

    def said(host):
        return network.confirmation(workspace, network.allow(workspace, host))

    def warnings():
        return [
            it for it in network.examine_network(workspace, load_settings(swarm.root)) if it.status != "ok"
        ]

    assert said("a.test") == "Allowed a.test."
    assert said("localhost:5432").endswith("Allow 127.0.0.1:5432.") and len(warnings()) == 1
    assert "role restart" in said("127.0.0.1:5432") and not warnings()
    assert said("[::1]").endswith("Allow [::1]:PORT.")


def test_a_host_that_waits_for_trust_is_listed_as_such(tmp_path):
    root = new_repo(tmp_path / "shop", {"forge.toml": 'network = "listed"\nallow_hosts = ["a.test"]'})
    entry = network.listing(Workspace.find(root), load_settings(root))[-1]
    assert (entry.host, entry.allowed, "trust" in entry.source) == ("a.test", False, True)


def test_refusals_are_bounded_shown_once_and_closed_by_an_answer(swarm):
    workspace, ledger = swarm.workspace, ledger_of(swarm.workspace)
    for number in (*range(MOST_WAITING + 5), 0):
        ledger.report(Refusal(Host(f"n{number}.a.test", 443), "coder"), "mark")
    assert len(list(ledger.folder.rglob("*.json"))) == MOST_WAITING
    refusals.collect(workspace)
    first, *others = alerts.listing(workspace)
    assert len({alert.subject for alert in (first, *others)}) == refusals.MOST_ALERTS
    alerts.dismiss(workspace, first.id)
    network.allow(workspace, "*.A.test")
    refusals.collect(workspace)
    assert (alerts.listing(workspace), ledger.has_waiting()) == ([], False)
    assert [len(swarm.events(f"host_{kind}")) for kind in ("refused", "denied", "allowed")] == [10, 1, 1]
    assert "covers" in swarm.attempt("network", "deny", "x.a.test").err
    assert swarm.attempt("network", "allow", "a b").code == 2


def test_a_submodule_at_an_address_of_the_tasks_is_not_fetched_past_the_fence(bare_cell, tmp_path):
    write(bare_cell.root, {"forge.toml": 'network = "listed"'})
    write(bare_cell.worktree, {".gitmodules": f'[submodule "lib"]\npath = lib\nurl = {tmp_path}/lib\n'})
    git(bare_cell.worktree, "add", ".gitmodules")
    git(bare_cell.worktree, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    git(bare_cell.worktree, "commit", "-qm", "Add lib")
    with pytest.raises(CannotFetch, match="network fence"):
        bare_cell.workspace.worktrees.furnish(bare_cell.worktree)
