import pytest

from tests.support import Machine


@pytest.fixture
def other(tmp_path):
    return Machine(tmp_path / "two")


@pytest.fixture
def remote(machine, tmp_path):
    path = tmp_path / "remote.git"
    machine.git("init", "--bare", path)
    return path
