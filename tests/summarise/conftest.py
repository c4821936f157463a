import time

import pytest

from tests.summarise.support import Model, Shop


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture
def model(shop):
    model = Model()
    shop.set(provider="openai", base_url=model.url)
    yield model
    model.close()


@pytest.fixture
def later(monkeypatch):
    """Moves this process's wall clock on by some seconds."""

    def move(seconds):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + seconds)

    return move
