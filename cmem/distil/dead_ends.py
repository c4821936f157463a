"""Dead ends: what was tried and given up, and why."""

from collections.abc import Iterator, Sequence

from cmem.distil import cues, keys, wording
from cmem.distil.exchange import Claim, Exchange, grade
from cmem.distil.prose import Sentence, names, size_of, statement, telling, terms_of
from cmem.text import pattern

_GIT_UNDO = r"\bgit (?:revert|restore (?!--staged)|checkout (?:HEAD )?(?:--|\.)|reset --hard)"
_PERHAPS, _ENOUGH = 2, 3  # scores of `_finality`
_WEIGHTS = ((4, 1.4), (_ENOUGH, 1.1), (_PERHAPS, 0.8))


def find(exchange: Exchange) -> Iterator[Claim]:
    if claim := _told(exchange) or _taken_back(exchange) or _given_up(exchange) or _wanting(exchange):
        yield claim


def _tried(exchange: Exchange) -> frozenset[str]:
    """The terms of what the user asks to have tried."""
    if not exchange.user("try"):
        return _tried_unasked(exchange)
    asks = [each for each in exchange.said if each.has("try")]
    named = _named(asks) or _named(exchange.said)  # "I read about X. Can we try it?"
    objects = [telling(cues.after(each.words, each.cues["try"][0], 3))[:2] for each in asks]
    # A name typed in lower case is known by the way the reply writes it.
    spelled = names(" ".join(each.text for each in exchange.reply[:12])) & terms_of(asks)
    return named.union(spelled, *objects) or terms_of(asks)


def _named(some: Sequence[Sentence]) -> frozenset[str]:
    """Unlike `Sentence.names`, with those of files."""
    return frozenset().union(*(names(each.text) for each in some))


def _tried_unasked(exchange: Exchange) -> frozenset[str]:
    """With no word for trying, it was still a trial if the user names a thing and the agent ends by giving it up."""
    if exchange.wordy or not exchange.agent("undone", "futile") or exchange.long_answer:
        return frozenset()
    if exchange.user("undo", "drop", "gone", "bug", "switch", "scold", "don't") or exchange.agent("heeds", "offers"):
        return frozenset()
    if not any(each.has("undone", "futile") for each in exchange.answer[1:][-2:]):
        return frozenset()
    named = exchange.asked & frozenset().union(*(each.names for each in exchange.answer))
    if not named and exchange.agent("removed"):
        return exchange.asked & exchange.answered
    return named


def _claim(line: str, weight: float, dropped: frozenset[str] | set[str]) -> Claim:
    return Claim("rejected", line, weight, keys.mark(keys.DROPPED, dropped) or (keys.FLAG,))


def _told(exchange: Exchange) -> Claim | None:
    """The user reports it: "tried X, not worth it"."""
    if not exchange.user("futile", "undone"):
        return None
    for each in exchange.said:
        verdict = each if each.has("futile", "undone") else exchange.near(each, 1)
        if not verdict or not each.asserts or each.size < 2:
            continue
        attempt = each.has("try") and not exchange.enquires and not exchange.user("bug")
        if (attempt and verdict.has("futile", "undone")) or (each.has("undone") and each.has("because", "futile")):
            named = names(each.text)
            if named or not each.has("pronoun"):
                return _claim(statement(each.text, verdict.text), 1.3, named or keys.dropped(each))
    return None


def _taken_back(exchange: Exchange) -> Claim | None:
    """The last turn's work is undone in this one."""
    previous = exchange.previous
    if not previous or not previous.said or exchange.enquires:
        return None
    ran = any(action.kind == "command" and pattern(_GIT_UNDO).search(action.target) for action in exchange.turn.actions)
    asked = [each for each in exchange.said[:3] if each.has("undo")]
    tried = _tried(previous) if asked or ran else frozenset()
    if not (asked or (ran and tried)) or _given_up(previous):
        return None
    last_work = previous.asked | previous.lead.terms if previous.lead else previous.asked
    if size_of(asked) > 2 and not terms_of(asked) & last_work:
        return None  # something older is meant
    attempt = next((each for each in previous.said if each.has("try")), None) or previous.lead
    if not attempt or attempt.size < 1 or (not tried and not exchange.agent("undone", "removed") and not ran):
        return None
    reasons = [each for each in exchange.said if each.size >= 2 and (each not in asked or each.has("because", "harm"))]
    reasons += [each for each in previous.answer if each.has("futile", "harm") and each.asserts]
    why = reasons[0] if reasons else previous.lead
    if not why:
        line = statement(attempt.text)
    elif why.terms & tried:  # the reason names the attempt itself
        line = statement(why.text)
    else:
        line = statement(attempt.text, why.text)
    claim = _claim(line, 1.3 if tried or reasons else 0.8, tried or attempt.terms)
    return claim._replace(keys=(*claim.keys, keys.TURN + previous.turn.id))


def _given_up(exchange: Exchange) -> Claim | None:
    """The agent reports it."""
    if not exchange.agent("undone", "removed", "futile"):
        return None
    tried = _tried(exchange)
    if exchange.muses and not (exchange.user("try") or (tried and exchange.agent("removed", "undone"))):
        return None
    scores = {each: _finality(exchange, each, tried) for each in exchange.answer}
    verdict = max(scores, key=scores.__getitem__, default=None)
    expected = tried and exchange.narrated < 2 and not exchange.user("bug")
    if not verdict or scores[verdict] < (_PERHAPS if expected else _ENOUGH):
        return None
    parts = wording.gather(exchange, _account(exchange, verdict, tried))
    if size_of(parts) < 2:
        return None
    line = wording.line(exchange, parts)
    return _claim(line, grade(scores[verdict], _WEIGHTS), tried.intersection(telling(line)) or keys.dropped(verdict))


def _account(exchange: Exchange, verdict: Sentence, tried: frozenset[str]) -> list[Sentence]:
    """The verdict alone seldom names what was tried, or says why."""
    naming = [each for each in exchange.answer[:8] if each.terms & tried and each.asserts]
    naming = naming or [each for each in exchange.said if tried and each.has("try")]
    why = [each for each in exchange.answer[:8] if each.has("futile", "harm") and each.asserts]
    given = [verdict]
    if naming and verdict not in naming:
        both = [each for each in naming if each in why]
        given.insert(0, (both or naming)[-1])
    if set(given).isdisjoint(why):
        given += [each for each in exchange.around(verdict) if each in why][:1]
    return given


def _wanting(exchange: Exchange) -> Claim | None:
    """The user names something, and the reply finds fault with it and nowhere says that it is in use."""
    if exchange.wordy or exchange.muses or not exchange.agent("harm", "futile", "removed"):
        return None
    if exchange.agent("offers") or (exchange.user("bug") and not exchange.agent("removed", "futile")):
        return None
    withdrawn = exchange.agent("removed", "futile", "keep")
    suggested = (exchange.enquires or exchange.user("request")) and withdrawn and not exchange.user("bug")
    if not (exchange.user("try") or suggested) or (exchange.changed and not withdrawn):
        return None
    # With a word before it, a capital on the very first word marks a name too.
    spelled = names(" a " + " ".join(each.text for each in (*exchange.said, *exchange.answer)), files=False)
    tried = _tried(exchange)
    named = (tried or exchange.asked) & spelled or tried
    naming = [each for each in exchange.answer if each.asserts and not each.has("if") and _mentions(each, named)]
    if any(each.has("now", "switch", "decided") for each in naming):
        return None
    for each in naming:
        at = exchange.answer.index(each)
        run = [later for later in exchange.answer[at : at + 3] if later.line == each.line and later.asserts]
        if any(later.has("harm", "futile") for later in run):
            return _claim(statement(*(later.text for later in run)), 0.85, named)
    return None


def _mentions(sentence: Sentence, named: frozenset[str]) -> bool:
    return any(term.startswith(tuple(named)) for term in sentence.terms)


def _finality(exchange: Exchange, sentence: Sentence, tried: frozenset[str]) -> float:
    """How sure it is that a sentence gives something up."""
    if not sentence.has("undone", "removed", "futile") or not sentence.asserts or sentence.opens("when"):
        return 0
    if sentence.has("if", "resolved") and not sentence.has("undone"):
        return 0
    neighbours = exchange.around(sentence)
    score = _reason(sentence, neighbours)
    if sentence.has("undone"):
        score += 2
    elif sentence.has("removed") and (tried or sentence.has("me")):
        score += 1
    if sentence.terms & tried or (sentence.has("try") and sentence.has("futile", "undone")):
        score += 2
    elif tried or any(each.has("try") for each in (sentence, *neighbours)):
        score += 1
    if sentence.item:
        score -= 1
    if exchange.wordy and not sentence.has("undone", "futile"):
        score -= 1
    return score + 0.1 if sentence.has("undone", "removed") else score  # in a tie, the deed beats the opinion


def _reason(sentence: Sentence, neighbours: Sequence[Sentence]) -> float:
    """What it adds to the score that a reason is given."""
    if sentence.has("futile"):
        support = (sentence.has("because"), sentence.has("removed") and sentence.has("me"))
        return 1 + sum(support) / 2
    if sentence.has("because", "harm") or any(each.has("futile") for each in neighbours):
        return 1
    return 0.5 if any(each.has("harm", "because") for each in neighbours) else 0
