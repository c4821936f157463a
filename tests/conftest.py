"""Every test runs in a scratch home, with an environment that names no real agent, model or XDG folder."""

import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.support import Machine

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Under nohup or `&` these are ignored, which children inherit and cmem respects. A handler is not inherited.
for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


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
