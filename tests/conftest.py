"""Every test runs in a scratch home, with an environment that names no real agent, model or XDG folder."""

import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support import Machine

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """The scratch machine. This process takes on its environment and folder too."""
    scratch = Machine(tmp_path / "one")
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in scratch.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(scratch.folder)
    return scratch
