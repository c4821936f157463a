"""A session's topic."""

from collections.abc import Sequence

from cmem.distil.prose import Sentence, width
from cmem.model import DONE, Card, Fact

_WORTH = {"decision": 1.0, "feature": 1.0, "bugfix": 0.7, "refactor": 0.6, "discovery": 0.4, "change": 0.2}
_OPENING = 0.6  # the first prompt usually says what the session is for
_FULL_TITLE = 4  # telling words; more add nothing
_SECOND = 4  # the score that earns a second title its place: a feature with a full title
_WIDEST = 170


def topic(cards: Sequence[Card], facts: Sequence[Fact]) -> str:
    """The titles of the one or two turns that mattered most."""
    best = _best_two(cards, facts)
    if len(best) == 2:
        (_, first), (score, second) = best
        if score < _SECOND or first.title == second.title or width(first.title) + width(second.title) > _WIDEST:
            best.pop()
    return "; ".join(card.title for _, card in sorted(best, key=lambda each: each[1].number))


def _best_two(cards: Sequence[Card], facts: Sequence[Fact]) -> list[tuple[float, Card]]:
    """With their scores; the earlier turn wins a tie. Reading a title is slow, so only those that can win are read."""
    weights = {fact.turn: fact.weight for fact in facts if fact.kind not in (DONE, "next", "preference")}
    worths = [_WORTH.get(card.type, 0) + weights.get(card.id, 0) for card in cards]
    if worths:
        worths[0] += _OPENING
    best: list[tuple[float, int]] = []  # a score and a negated index, so that the greater is the better
    for at in sorted(range(len(cards)), key=worths.__getitem__, reverse=True):
        if len(best) == 2 and (worths[at] * _FULL_TITLE, -at) < best[1]:
            break
        best = sorted([*best, (worths[at] * _told(cards[at].title), -at)], reverse=True)[:2]
    return [(score, cards[-negated]) for score, negated in best]


def _told(title: str) -> float:
    """How much a title says."""
    sentence = Sentence(title)
    size = min(sentence.size, _FULL_TITLE)
    return size / 3 if sentence.has("chore", "chatter", "heeds") else size
