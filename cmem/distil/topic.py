"""A session's topic."""

from collections.abc import Sequence

from cmem.distil.prose import shorten, telling, width
from cmem.model import DONE, Card, Fact

_WORTH = {"decision": 1.0, "feature": 1.0, "bugfix": 0.7, "refactor": 0.6, "discovery": 0.4, "change": 0.2}
_WIDEST = 140


def topic(cards: Sequence[Card], facts: Sequence[Fact]) -> str:
    """The titles of the one or two turns that mattered most."""
    weights = {fact.turn: fact.weight for fact in facts if fact.kind not in (DONE, "next", "preference")}

    def worth(card: Card) -> float:
        opens = 0.6 * (card is cards[0])  # the first prompt usually says what the session is for
        return (_WORTH.get(card.type, 0) + weights.get(card.id, 0) + opens) * min(len(telling(card.title)), 4)

    best = sorted(cards, key=worth, reverse=True)[:2]
    if best[1:] and (worth(best[1]) < 4 or best[0].title == best[1].title):
        best.pop()
    titles = [card.title for card in sorted(best, key=lambda card: card.number)]
    if sum(map(width, titles)) > _WIDEST:
        titles = [shorten(title, _WIDEST // 2) for title in titles]
    return "; ".join(titles)
