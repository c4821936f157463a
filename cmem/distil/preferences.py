"""Preferences: what the user corrects or asks for in a way that outlasts the task."""

import re
from collections.abc import Iterator

from cmem.distil import keys
from cmem.distil.exchange import Claim, Exchange
from cmem.distil.prose import Sentence, statement

_PORTUGUESE = re.compile("[ãõçáéêíóú]")  # where "no" means "in the"


def find(exchange: Exchange) -> Iterator[Claim]:
    opening = exchange.reply[:3]
    heeded = any(each.opens("heeds") for each in opening[:2])
    promise = next((each for each in opening if each.has("promises") and each.asserts), None)
    # "You're right" also opens the long answer to any bug report.
    echo = heeded * (1 if len(exchange.reply) <= 12 else 0.5) + bool(promise) + 0.5 * exchange.user("scold")
    echo -= 0.5 * (len(exchange.turn.prompt) > 600)
    english = not _PORTUGUESE.search(exchange.turn.reply, 0, 600)
    scored = [(_force(each, english), each) for each in exchange.said]
    force = max((score for score, _ in scored), default=0)
    if (force + echo < 2 and force < 3) or not (force or (heeded and promise)):
        return
    chosen = [each for score, each in scored if score and score + echo >= min(force + echo, 2)]
    chosen = chosen or [each for each in exchange.said if each.size >= 2 and not each.question][:2]
    if not chosen:
        return

    # A rule that leans on its neighbour ("ever.", "they belong in ...") needs it; a reason is worth having.
    parts = list(chosen)
    earlier, later = exchange.near(chosen[0], -1), exchange.near(chosen[-1], 1)
    if earlier and (chosen[0].size < 3 or chosen[0].opens("pronoun") or earlier.has("scold", "don't")) and earlier.size > 1:
        parts.insert(0, earlier)
    if later and later.line == chosen[-1].line and not later.has("bug", "chore", "later", "asks"):
        parts.append(later)
    lines = [each.text for each in parts]
    said = frozenset().union(*(each.terms for each in parts))
    restated = promise or (exchange.lead if heeded else None)
    if restated and (sum(each.size for each in parts) < 2 or (promise and keys.names(promise.text) - said)):
        lines.insert(len(lines) - (parts[-1] is later), restated.text)
    elif sum(each.size for each in parts) < 1:
        return
    weight = 1.4 if force + echo >= 3 else 1.15 if force >= 2 or not exchange.narrated else 0.8
    yield Claim("preference", statement(*lines), weight, keys.of_decision(chosen[0], chosen[1:]))


def _force(sentence: Sentence, english: bool) -> float:
    """How much a sentence sounds like a standing instruction; 2 is enough alone."""
    if (sentence.question and not sentence.has("standing", "don't")) or sentence.opens("if") or sentence.has("describes"):
        return 0
    if sentence.has("standing") and not (sentence.question or sentence.has("asks")):
        return 2 + sentence.has("ban", "always", "don't")
    if sentence.has("passing", "asks", "later"):
        return 0
    if sentence.has("ban"):
        return 2
    refusal = sentence.has("don't") or (english and sentence.opens("none") and sentence.size >= 2)
    return 0 if sentence.size > 14 else 1.0 * refusal + sentence.has("always")
