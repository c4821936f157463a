import os
from unittest import mock

import pytest

from tests.support import Machine


@pytest.fixture(autouse=True)
def _environment(machine):
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture
def other(tmp_path):
    return Machine(tmp_path / "two")


@pytest.fixture
def remote(machine, tmp_path):
    path = tmp_path / "remote.git"
    machine.git("init", "--bare", path)
    return path
