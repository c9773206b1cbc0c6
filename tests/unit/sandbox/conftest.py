import pytest

from tests.unit.sandbox.rig import Cell, need_sandbox


@pytest.fixture
def bare_cell(tmp_path):
    """For what holds with or without a sandbox."""
    return Cell(tmp_path)


@pytest.fixture
def cell(bare_cell):
    need_sandbox()
    return bare_cell
