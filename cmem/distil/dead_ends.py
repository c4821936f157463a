"""Dead ends: what was tried and given up, and why."""

from collections.abc import Iterator

from cmem.distil import cues, keys, wording
from cmem.distil.exchange import Claim, Exchange, text
from cmem.distil.prose import Sentence, names, statement, telling
from cmem.text import pattern

_GIT_UNDO = r"\bgit (?:revert|restore (?!--staged)|checkout (?:HEAD )?(?:--|\.)|reset --hard)"


def find(exchange: Exchange) -> Iterator[Claim]:
    if claim := _told(exchange) or _taken_back(exchange) or _given_up(exchange) or _wanting(exchange):
        yield claim


def _tried(exchange: Exchange) -> frozenset[str]:
    """The terms of what the user asks to have tried."""
    if not exchange.user("try"):
        return _tried_unasked(exchange)
    asks = [each for each in exchange.said if each.has("try")]
    named = frozenset().union(*(names(each.text) for each in asks))
    if asks and not named:  # "I read about X. Can we try it?"
        named = frozenset().union(*(names(each.text) for each in exchange.said))
    objects = [telling(cues.after(each.words, each.cues["try"][0], 3))[:2] for each in asks]
    # A name typed in lower case is known by the way the reply writes it.
    spelled = names(" ".join(each.text for each in exchange.reply[:12])) if asks else frozenset()
    found = named | (spelled & frozenset().union(*(each.terms for each in asks))) | frozenset().union(*objects)
    return found or frozenset().union(*(each.terms for each in asks))


def _tried_unasked(exchange: Exchange) -> frozenset[str]:
    """With no word for trying, it was still a trial if the user names a thing and the agent ends by giving it up."""
    if exchange.wordy or not exchange.agent("undone", "futile") or len(exchange.answer) > 6:
        return frozenset()
    if exchange.user("undo", "drop", "gone", "bug", "switch", "scold", "don't") or exchange.agent("heeds", "offers"):
        return frozenset()
    if not any(each.has("undone", "futile") for each in exchange.answer[1:][-2:]):
        return frozenset()
    named = exchange.asked & frozenset().union(*(each.names for each in exchange.answer))
    return named or exchange.asked & exchange.answered if exchange.agent("removed") else named


def _claim(line: str, weight: float, dropped: frozenset[str] | set[str]) -> Claim:
    return Claim("rejected", line, weight, keys.mark(keys.DROPPED, dropped) or (keys.FLAG,))


def _told(exchange: Exchange) -> Claim | None:
    """The user reports it: "tried X, not worth it"."""
    for each in exchange.said if exchange.user("futile", "undone") else ():
        following = exchange.near(each, 1)
        attempt = each.has("try") and not each.opens("if") and not exchange.enquires and not exchange.user("bug")
        verdict = each if each.has("futile", "undone") else following
        failed = attempt and verdict and verdict.has("futile", "undone")
        if each.asserts and each.size >= 2 and (failed or (each.has("undone") and each.has("because", "futile"))):
            named = names(each.text)
            if named or not each.has("pronoun"):
                return _claim(statement(each.text, text(verdict)), 1.3, named or keys.dropped(each))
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
    named = frozenset().union(*(each.terms for each in asked))
    if sum(each.size for each in asked) > 2 and not named & (
        previous.asked | (previous.lead.terms if previous.lead else frozenset())
    ):
        return None  # something older is meant
    attempt = next((each for each in previous.said if each.has("try")), None) or previous.lead
    if not attempt or attempt.size < 1 or (not tried and not exchange.agent("undone", "removed") and not ran):
        return None
    reasons = [each for each in exchange.said if each.size >= 2 and (each not in asked or each.has("because", "harm"))]
    reasons += [each for each in previous.answer if each.has("futile", "harm") and each.asserts]
    why = reasons[0] if reasons else previous.lead
    line = statement(*[attempt.text] * (not why or not why.terms & tried), text(why))
    claim = _claim(line, 1.3 if tried or reasons else 0.8, tried or attempt.terms)
    return claim._replace(keys=(*claim.keys, keys.TURN + previous.turn.id))


def _given_up(exchange: Exchange) -> Claim | None:
    """The agent reports it."""
    if not exchange.agent("undone", "removed", "futile"):
        return None
    tried = _tried(exchange)
    if exchange.muses and not (exchange.user("try") or (tried and exchange.agent("removed", "undone"))):
        return None
    scored = [(_finality(exchange, each, tried), -at, each) for at, each in enumerate(exchange.answer)]
    score, _, verdict = max(scored, default=(0, 0, None))
    if not verdict or score < (2 if tried and exchange.narrated < 2 and not exchange.user("bug") else 3):
        return None

    # The verdict alone seldom names what was tried, or says why.
    naming = [each for each in exchange.answer[:8] if each.terms & tried and each.asserts]
    naming = naming or [each for each in exchange.said if tried and each.has("try")]
    why = [each for each in exchange.answer[:8] if each.has("futile", "harm") and each.asserts]
    given = [verdict] if verdict in naming else [*([each for each in naming if each in why] or naming)[-1:], verdict]
    given += [each for each in exchange.around(verdict) if each in why][:1] * (not set(given) & set(why))
    parts = wording.gather(exchange, given)
    line = wording.line(exchange, parts)
    if sum(each.size for each in parts) < 2:
        return None
    return _claim(
        line,
        1.4 if score >= 4 else 1.1 if score >= 3 else 0.8,
        (tried & frozenset(telling(line))) or keys.dropped(verdict),
    )


def _wanting(exchange: Exchange) -> Claim | None:
    """The user names something, and the reply finds fault with it and nowhere says that it is in use."""
    asked = exchange.user("try") or exchange.enquires or exchange.user("request")
    if exchange.wordy or exchange.muses or not exchange.agent("harm", "futile", "removed"):
        return None
    withdrawn = exchange.agent("removed", "futile", "keep")
    if exchange.agent("offers") or (exchange.user("bug") and not exchange.agent("removed", "futile")):
        return None
    if not (exchange.user("try") or (asked and withdrawn and not exchange.user("bug"))) or (
        exchange.changed and not withdrawn
    ):
        return None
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


def _mentions(sentence: Sentence, names: frozenset[str]) -> bool:
    return any(term.startswith(tuple(names)) for term in sentence.terms)


def _finality(exchange: Exchange, sentence: Sentence, tried: frozenset[str]) -> float:
    """How sure it is that a sentence gives something up: 2 is perhaps, 3 is enough."""
    if not sentence.has("undone", "removed", "futile") or not sentence.asserts or sentence.opens("when"):
        return 0
    if sentence.has("if", "resolved") and not sentence.has("undone"):
        return 0
    score = 2.0 if sentence.has("undone") else 1.0 * (sentence.has("removed") and (bool(tried) or sentence.has("me")))
    neighbours = exchange.around(sentence)
    if sentence.has("futile"):
        score += 1 + 0.5 * sentence.has("because") + 0.5 * (sentence.has("removed") and sentence.has("me"))
    elif sentence.has("because", "harm") or any(each.has("futile") for each in neighbours):
        score += 1
    elif any(each.has("harm", "because") for each in neighbours):
        score += 0.5
    score -= bool(sentence.item) + (exchange.wordy and not sentence.has("undone", "futile"))
    if sentence.terms & tried or (sentence.has("try") and sentence.has("futile", "undone")):
        score += 2
    elif tried or any(each.has("try") for each in (sentence, *neighbours)):
        score += 1
    return score + 0.1 * sentence.has("undone", "removed")
