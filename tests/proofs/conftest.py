import pytest

from tests.proofs.warm import Warm


@pytest.fixture(autouse=True)
def machine(machine):
    """The scratch machine, whose commands are forked from this process."""
    return Warm.of(machine)
