"""Preferences: what the user corrects or asks for in a way that outlasts the task."""

from collections.abc import Iterator

from cmem.distil import keys, wording
from cmem.distil.exchange import Claim, Exchange, grade
from cmem.distil.prose import Sentence, size_of
from cmem.text import pattern

_PORTUGUESE = "[ãõçáéêíóú]| (?:para|pra|que|com|uma?|de|da) "  # where "no" means "in the"
_PERHAPS, _ENOUGH = 1.5, 2  # scores, of a sentence or of the turn
_WEIGHTS = ((3, 1.4), (_ENOUGH, 1.15), (_PERHAPS, 0.7))
_LONG_PROMPT = 700  # characters; an order in a longer one is mostly about the task at hand
_LONG_ORDER = 16  # telling words; the same for a sentence


def find(exchange: Exchange) -> Iterator[Claim]:
    if not (exchange.user("standing", "ban", "always", "don't", "none") or exchange.agent("promises")):
        return
    english = not pattern(_PORTUGUESE).search(f"{exchange.turn.prompt[:300]} {exchange.turn.reply[:300]}")
    forces = {each: force for each in exchange.said if (force := _force(each, english))}
    opening = exchange.reply[:4]
    vows = [each for each in opening if each.has("promises") and not each.question and not each.has("later")]
    intents = [
        each
        for each in opening
        if each.has("will") and each.asserts and not each.has("later", "advises")
        if each is opening[0] or each.terms & exchange.asked
    ]
    score = _score(exchange, list(forces.values()), bool(vows), bool(intents))
    if score < _PERHAPS:
        return

    if forces:
        given = sorted(forces, key=lambda each: (-forces[each], -each.size))[:2]
    else:
        told = [each for each in exchange.said if each.size >= 2 and not each.has("asks", "chore")][-3:]
        given = sorted(told, key=lambda each: -each.size)[:1]
    promise = next(iter(vows or intents), None)
    if promise and (not forces or promise.names - exchange.asked):
        given.append(promise)
    parts = wording.gather(exchange, given)
    if size_of(parts) >= 1:
        line = wording.line(exchange, parts)
        yield Claim("preference", line, grade(score, _WEIGHTS), keys.of_decision(parts[0], parts[1:]))


def _score(exchange: Exchange, forces: list[float], vows: bool, intends: bool) -> float:
    """From the user's instructions, and how the agent takes them: with a promise for the future, or only an "I'll"."""
    heeded = any(each.opens("heeds") for each in exchange.reply[:2])
    if not forces and not (vows and (heeded or exchange.user("scold") or len(exchange.reply) <= 4)):
        return 0
    force = score = max(forces, default=0)
    if heeded:  # "You're right" also opens the long answer to any bug report
        score += 1 if len(exchange.reply) <= 15 else 0.5
    if vows:
        score += 1.5
    elif intends and not exchange.narrated:
        score += 0.75
    support = (
        len(forces) > 1,
        exchange.user("scold"),
        force > 0 and len(exchange.reply) <= 2 and exchange.user("don't", "none") and not exchange.user("bug"),
    )
    doubts = (
        force < _ENOUGH and not vows and exchange.user("bug"),
        force < _ENOUGH and exchange.wordy,
        len(exchange.turn.prompt) > _LONG_PROMPT,
    )
    return score + (sum(support) - sum(doubts)) / 2


def _force(sentence: Sentence, english: bool) -> float:
    """How much a sentence sounds like a standing instruction."""
    excused = ("request", "don't", "ban") if sentence.question and not sentence.has("asks") else ("standing",)
    asks = not sentence.states and not sentence.has(*excused)
    if asks or sentence.opens("if") or (sentence.has("if") and sentence.has("muses")) or sentence.has("describes"):
        return 0
    if sentence.has("standing"):
        return _ENOUGH + 1 if sentence.has("ban", "always", "don't") else _ENOUGH
    if sentence.has("later") or (sentence.has("passing") and not sentence.has("always")):
        return 0
    if sentence.has("ban"):
        return _ENOUGH
    refusal = sentence.has("don't") or (english and sentence.has("none") and sentence.size >= 2)
    return 0 if sentence.size > _LONG_ORDER else sum((refusal, sentence.has("always")))
