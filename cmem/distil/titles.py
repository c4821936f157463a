"""A turn's title and type, and a session's topic."""

import heapq
from collections.abc import Sequence
from functools import lru_cache

from cmem.distil.candidates import accepts
from cmem.distil.sentences import sentences, shorten, width
from cmem.distil.tokeniser import mentions, telling
from cmem.model import AGENT, KINDS, Card, Fact, Turn
from cmem.text import one_line

_WIDEST, _WIDEST_TOPIC = 100, 170
_WORTH = {"decision": 1.0, "feature": 1.0, "bugfix": 0.7, "refactor": 0.6, "discovery": 0.4, "change": 0.2}
_OPENING = 0.6  # the first prompt usually says what the session is for
_FULL_TITLE = 3  # telling words; more add nothing
_SECOND = 1.0  # the score that earns a second title its place: a feature with a full title
_CONTENDERS = 12  # reading a title is slow, so only those of the worthiest turns are read


def describe(turn: Turn, facts: Sequence[Fact] = ()) -> tuple[str, str]:
    """The title is what was asked, or what came of it where the prompt says too little. `facts` are the turn's."""
    prompt = sentences(turn.prompt)[:4]
    headings = [each.text for each in prompt[:2] if each.item == "#"]
    asked = [each.text for each in prompt if _says(each.text) == 1 and not accepts(each.text)]
    found = [fact for fact in facts if fact.kind in KINDS]
    texts = headings or asked or [fact.text for fact in found]
    if not texts and _says(turn.prompt[:_WIDEST]) < 0.5:
        texts = [each.text for each in sentences(turn.reply)[:4] if _says(each.text) == 1 and each.text[-1] != ":"]
    title = texts[0] if texts else " ".join(each.text for each in prompt) or (turn.prompt.strip() or turn.reply)[:400]
    request = title if headings or turn.speaker == AGENT else " ".join(each.text for each in prompt)[:400]
    return shorten(one_line(title), _WIDEST).rstrip(".。") or "(empty)", _type(turn, request, found)


def _type(turn: Turn, request: str, facts: Sequence[Fact]) -> str:
    if facts and facts[0].kind in ("decision", "preference") and facts[0].weight >= 1:
        return "decision"
    first = next((at for at, action in enumerate(turn.actions) if action.kind == "change"), None)
    if first is None and (turn.actions or request.endswith(("?", "？"))):
        return "change" if mentions(request, "chore") else "discovery"
    failed = {action.target for action in turn.actions[:first] if action.kind == "command" and action.status}
    if any(action.target in failed and action.status == 0 for action in turn.actions[first:]):
        return "bugfix"
    kind = next((kind for kind in ("refactor", "bugfix", "chore", "feature") if mentions(request, kind)), "")
    kind = kind or ("feature" if first is not None and turn.prompt.count("\n#") else "chore")  # a plan builds something
    return "change" if kind == "chore" else kind


def topic(cards: Sequence[Card], facts: Sequence[Fact]) -> str:
    """The titles of the one or two turns that mattered most."""
    weights = {fact.turn: fact.weight for fact in reversed(facts) if fact.kind in ("decision", "finding", "rejected")}
    worths = [_WORTH.get(card.type, 0) + weights.get(card.id, 0) + _OPENING * (not at) for at, card in enumerate(cards)]
    scores = {
        at: worths[at] * _says(cards[at].title) / (3 if mentions(cards[at].title, "chore") else 1)
        for at in heapq.nlargest(
            _CONTENDERS, range(len(cards)), key=lambda at: worths[at] * min(width(cards[at].title), 20)
        )
    }
    best = sorted(scores, key=lambda at: (-scores[at], at))[:2]
    both = "; ".join(dict.fromkeys(cards[at].title for at in sorted(best)))
    return both if not best or (scores[best[-1]] >= _SECOND and width(both) <= _WIDEST_TOPIC) else cards[best[0]].title


@lru_cache(256)
def _says(text: str) -> float:
    """How much a title would say, from 0 to 1."""
    return min(len(telling(text[:_WIDEST])) / _FULL_TITLE, 1)
