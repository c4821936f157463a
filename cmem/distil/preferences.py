"""Preferences: what the user corrects or asks for in a way that outlasts the task."""

from collections.abc import Iterator

from cmem.distil import keys, wording
from cmem.distil.exchange import Claim, Exchange
from cmem.distil.prose import Sentence
from cmem.text import pattern

_PORTUGUESE = "[ãõçáéêíóú]| (?:para|pra|que|com|uma?|de|da) "  # where "no" means "in the"


def find(exchange: Exchange) -> Iterator[Claim]:
    if not (exchange.user("standing", "ban", "always", "don't", "none") or exchange.agent("promises")):
        return
    english = not pattern(_PORTUGUESE).search(f"{exchange.turn.prompt[:300]} {exchange.turn.reply[:300]}")
    scored = [(_force(each, english), each) for each in exchange.said]
    opening = [each for each in exchange.reply[:4] if each.terms & exchange.asked or each is exchange.reply[0]]
    vows = [each for each in exchange.reply[:4] if each.has("promises") and not each.question and not each.has("later")]
    intents = [each for each in opening if each.has("will") and each.asserts and not each.has("later", "advises")]
    promise = next(iter(vows or intents), None)
    heeded = any(each.opens("heeds") for each in exchange.reply[:2])

    force = max((score for score, _ in scored), default=0)
    repeated = sum(score > 0 for score, _ in scored) > 1
    # "You're right" also opens the long answer to any bug report.
    total = force + 0.5 * repeated + heeded * (1 if len(exchange.reply) <= 15 else 0.5) + 0.5 * exchange.user("scold")
    total += 1.5 if vows else 0.75 * bool(intents and not exchange.narrated)
    total -= 0.5 * (force < 2 and not vows and exchange.user("bug"))
    total -= 0.5 * (len(exchange.turn.prompt) > 700) + 0.5 * (exchange.wordy and force < 2)
    terse = len(exchange.reply) <= 2 and not exchange.user("bug") and exchange.user("don't", "none")
    total += 0.5 * (force > 0 and terse)
    if total < 1.5 or not (force or (vows and (heeded or exchange.user("scold") or len(exchange.reply) <= 4))):
        return

    chosen = [each for score, each in scored if score]
    chosen = chosen or [each for each in exchange.said if each.size >= 2 and not each.has("asks", "chore")][-3:]
    if not chosen and not promise:
        return
    given = sorted(chosen, key=lambda each: (-_force(each, english), -each.size))[: 2 if force else 1]
    given += [promise] if promise and (not force or promise.names - exchange.asked) else []
    parts = wording.gather(exchange, given)
    if sum(each.size for each in parts) >= 1:
        weight = 1.4 if total >= 3 else 1.15 if total >= 2 else 0.7
        yield Claim("preference", wording.line(exchange, parts), weight, keys.of_decision(parts[0], parts[1:]))


def _force(sentence: Sentence, english: bool) -> float:
    """How much a sentence sounds like a standing instruction; 2 is enough alone."""
    excused = ("request", "don't", "ban") if sentence.question and not sentence.has("asks") else ("standing",)
    asks = not sentence.states and not sentence.has(*excused)
    if asks or sentence.opens("if") or (sentence.has("if") and sentence.has("muses")) or sentence.has("describes"):
        return 0
    if sentence.has("standing"):
        return 2 + sentence.has("ban", "always", "don't")
    if sentence.has("later") or (sentence.has("passing") and not sentence.has("always")):
        return 0
    if sentence.has("ban"):
        return 2
    refusal = sentence.has("don't") or (english and sentence.has("none") and sentence.size >= 2)
    return 0 if sentence.size > 16 else 1.0 * refusal + sentence.has("always")
