import os

import pytest

from forge_tui.config.table import Table
from forge_tui.hosting.choose import choose_host
from forge_tui.hosting.host import Proposal
from forge_tui.hosting.remote import Remote
from forge_tui.hosting.settings import HostingSettings
from forge_tui.repo.git import Git
from tests.support.gitea import gitea, gitea_server  # noqa: F401
from tests.support.github_mock import github  # noqa: F401
from tests.support.repos import commit, git, new_repo


@pytest.fixture
def checkout(tmp_path):
    return new_repo(tmp_path / "shop")


@pytest.fixture
def connect(checkout):
    def host_of(hosted, timeout=60, config=None, **env):
        settings = HostingSettings.parse(Table.parse(config or hosted.config, "forge.toml").table("hosting"))
        return choose_host(Remote(Git(checkout), "origin").url, settings, os.environ | env, timeout)

    return host_of


@pytest.fixture
def propose(checkout):
    def pushed(branch="forge/tasks/refunds", **fields):
        git(checkout, "switch", "-q", "--detach", "main")
        commit(checkout, {"refunds.py": "one\n"}, f"Start {branch}")
        head = commit(checkout, {"refunds.py": "one\ntwo\nthree\nfour\n"})
        Remote(Git(checkout), "origin").push(head, branch)
        return Proposal(branch, head, "main", "Add refunds", "Evidence: 41/41 ✓", **fields)

    return pushed
