"""A session's topic."""

from collections.abc import Sequence

from cmem.distil.prose import Sentence, width
from cmem.model import DONE, Card, Fact

_WORTH = {"decision": 1.0, "feature": 1.0, "bugfix": 0.7, "refactor": 0.6, "discovery": 0.4, "change": 0.2}
_WIDEST = 170


def topic(cards: Sequence[Card], facts: Sequence[Fact]) -> str:
    """The titles of the one or two turns that mattered most."""
    weights = {fact.turn: fact.weight for fact in facts if fact.kind not in (DONE, "next", "preference")}

    def worth(card: Card) -> float:
        opens = 0.6 * (card is cards[0])  # the first prompt usually says what the session is for
        title = Sentence(card.title)
        told = min(title.size, 4) / (1 + 2 * title.has("chore", "chatter", "heeds"))
        return (_WORTH.get(card.type, 0) + weights.get(card.id, 0) + opens) * told

    best = sorted(cards, key=worth, reverse=True)[:2]
    titles = {card.title for card in best}
    if best[1:] and (worth(best[1]) < 4 or len(titles) == 1 or sum(map(width, titles)) > _WIDEST):
        best.pop()
    return "; ".join(card.title for card in sorted(best, key=lambda card: card.number))
