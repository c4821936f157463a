"""Blockers: work that someone or something else holds up."""

from collections.abc import Iterator

from cmem.distil import finished, keys, wording
from cmem.distil.exchange import Claim, Exchange, grade
from cmem.distil.prose import Sentence, shorten, size_of
from cmem.text import one_line

_PERHAPS, _ENOUGH = 2, 3  # scores of `_obstruction`
_WEIGHTS = ((3.5, 1.4), (_ENOUGH, 1.1), (2.5, 0.9), (_PERHAPS, 0.8))


def find(exchange: Exchange) -> Iterator[Claim]:
    pool = [each for each in (*exchange.answer, *exchange.said) if each.has("blocked", "waits", "can't", "until")]
    if not pool or exchange.muses:
        return
    scores = {each: _obstruction(exchange, each) for each in pool}
    pool.sort(key=lambda each: -scores[each])
    score = scores[pool[0]]
    # Less will do when the reply opens by saying that the work cannot be done.
    refusal = any(each.has("can't", "blocked", "regret") for each in exchange.answer[:2]) and exchange.narrated < 4
    least = _PERHAPS if score < _ENOUGH and (refusal or _stalls(exchange, pool[0])) else _ENOUGH
    sure = [each for each in pool if scores[each] >= least]
    if not sure:
        return
    main = max(sure, key=lambda each: each in exchange.answer and bool(each.terms & exchange.asked))
    parts = wording.gather(exchange, [main])
    if size_of(parts) >= 2:
        yield Claim("blocker", wording.line(exchange, parts), grade(score, _WEIGHTS), (keys.FLAG,))


def _stalls(exchange: Exchange, sentence: Sentence) -> bool:
    """Whether a short answer to a request for work names someone who has yet to act."""
    hangs = sentence.has("outside") and sentence.has("until", "can't", "not")
    return hangs and sentence in exchange.answer[:5] and not exchange.wordy and not exchange.user("bug")


def _obstruction(exchange: Exchange, sentence: Sentence) -> float:
    """How sure it is that work is held up by someone else."""
    has = sentence.has
    stopped = has("blocked", "can't")
    if not sentence.asserts or sentence.opens("when") or (has("try") and has("futile")):
        return 0
    if has("resolved") and not stopped and not finished.denied(sentence):
        return 0
    if sentence.item and "#blocker" not in sentence.section and not has("blocked"):
        return 0
    signs = sum(map(has, ("waits", "can't", "until")))
    score: float = min(2 + signs, _ENOUGH) if has("blocked") else min(signs, _PERHAPS)
    message = exchange.said if sentence in exchange.said else exchange.answer
    refused = any(each.has("can't", "blocked") for each in message if each is not sentence)
    # In a long explanation, or a report of finished work, waiting is more often the program's than the project's.
    reported = bool(exchange.lead and exchange.lead.has("state")) and not refused and not has("blocked")
    explained = len(exchange.answer) > 20 or (exchange.wordy and not (stopped and has("outside", "by")))
    support = (
        refused,
        any(action.status for action in exchange.turn.actions[-2:]),
        has("still") and stopped,
        has("still") and has("not") and has("outside"),
    )
    doubts = (
        sentence in exchange.said and exchange.worked and not has("outside"),  # a complaint, and it was seen to
        not stopped and not has("outside"),
        has("if"),
        reported or explained,
    )
    return score + _cause(exchange, sentence) + sum(support) / 2 - sum(doubts)


def _cause(exchange: Exchange, sentence: Sentence) -> float:
    """What it adds to the score that whoever holds the work up is named."""
    if sentence.has("outside"):
        return 1
    if any(each.has("outside") for each in exchange.around(sentence)):
        return 1 if sentence.has("blocked") else 0.5
    return 1 if sentence.has("blocked") and sentence.has("because", "by") else 0


def failing(exchange: Exchange) -> Iterator[Claim]:
    """A check that the turn left failing. Running it again with success retires this."""
    checks = finished.checks(exchange)
    if not checks:
        return
    command, action = checks.popitem()
    if action.status:
        why = f": {one_line(action.excerpt[:300])}" if action.excerpt else ""
        line = shorten(f"`{shorten(command, 100)}` was left failing{why}", 200)
        yield Claim("blocker", line, 0.8, (keys.COMMAND + command,))
