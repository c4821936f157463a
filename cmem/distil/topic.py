"""A session's topic."""

from collections.abc import Sequence

from cmem.model import Card, Fact


def topic(cards: Sequence[Card], facts: Sequence[Fact]) -> str:
    return cards[0].title if cards else ""
