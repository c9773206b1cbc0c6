import pytest

from forge_tui.pipeline.task import Task
from forge_tui.store.store import Store


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "state")


@pytest.fixture
def task(store):
    return store.tasks.add(Task("refunds", "refunds", "Round refunds to whole cents", 1, "main"))
