"""Decisions. No one cue tells them, so each sentence of the reply is weighed by the turn around it."""

import re
from collections.abc import Iterator

from cmem.distil import keys
from cmem.distil.choices import Choice, choice, picked
from cmem.distil.exchange import Claim, Exchange, text
from cmem.distil.prose import WIDEST, Sentence, plain, statement, width

_FIGURE = re.compile(r"\d\d+|\d(?=\s?[A-Za-z%\u3400-\u9fff])")
_WEIGHTS = ((4.2, 1.5), (3.4, 1.3), (2.7, 1.05), (2.1, 0.8), (1.6, 0.6))  # the least score for each


def find(exchange: Exchange, others: list[Claim]) -> Iterator[Claim]:
    """`others` are the turn's facts of other kinds, whose sentences are taken."""
    taken = " ".join(claim.text for claim in others)
    made = choice(exchange)
    told = _told(exchange, taken)
    context = _context(exchange, made, told, {claim.kind for claim in others})
    scored = [
        (_score(exchange, each, made, told) + context, -at, each)
        for at, each in enumerate(exchange.answer[:16])
        if each.asserts and each.size >= 2 and each.text[-30:-1] not in taken
    ]
    score, _, best = max(scored, default=(0, 0, None))
    weight = next((weight for least, weight in _WEIGHTS if score >= least), 0)
    previous = exchange.previous
    if exchange.narrated or len(exchange.reply) > 25 or (previous and previous.narrated > 1):
        # An agent at work says "X now does Y" of every edit. Unless the user chose it, git tells it better.
        chose = (made and made.sure and not exchange.narrated > 2) or (told and told.has("decided", "switch", "uses") and keys.names(told.text))
        weight = weight if chose and best and not best.opens("me") else min(weight, 0.8)
    claim = _reported(exchange, best, weight, told) if best and weight else None
    # Where the reply is only "Done", the decision is in the option or in the user's own words.
    for other in (_chosen(exchange, made), _stated(exchange, told)):
        restated = claim and other and best and _covers(best, other) and claim.weight >= 1
        if claim and other and restated:
            claim = claim._replace(weight=max(claim.weight, other.weight))
        elif other and (not claim or other.weight > claim.weight):
            claim = other
    if claim:
        yield claim
    for each in [each for each in exchange.reply if each.has("decided") and each.asserts][:2]:
        fresh = plain(each.text)[:40] not in taken + (claim.text if claim else "") and not each.terms <= exchange.asked
        whole = each.size >= 3 and each.text[-1] != ":" and not each.opens("pronoun")
        if fresh and whole and not each.has("if", "undone", "passing") and not exchange.muses and not exchange.agent("offers"):
            yield _reported(exchange, each, 1.2, None)


def _covers(sentence: Sentence, claim: Claim) -> bool:
    return len(sentence.terms & Sentence(claim.text).terms) >= 2


def _told(exchange: Exchange, taken: str) -> Sentence | None:
    """The sentence in which the user says how it is to be."""
    firm = [
        each
        for each in exchange.said
        if each.has("decided", "switch", "adopt", "gone") and each.size >= 1 and not each.item and each.text[-30:] not in taken
        if not each.has("try", "asks", "later", "recap") and not (each.has("if") and not each.has("decided"))
        if not each.question or each.has("request")
    ]
    explicit = [each for each in firm if each.has("decided") and each.asserts and not each.has("request")]
    typed = len(exchange.turn.prompt) < 800 and not exchange.turn.prompt.count('"') % 2
    implied = [each for each in firm if typed and not each.has("chore", "passing")]
    return next(iter(explicit or implied), None)


def _context(exchange: Exchange, made: Choice | None, told: Sentence | None, kinds: set[str]) -> float:
    """How likely the turn is to settle something, whatever its sentences say."""
    score = 0.6 * ("rejected" in kinds) - 0.8 * bool(kinds & {"blocker", "preference"}) - 0.5 * ("next" in kinds)
    if not (made and made.sure):
        score -= 0.5 * exchange.user("bug") + 0.6 * exchange.user("chore", "refactor") + 2 * exchange.muses
        # A reply that ends by offering has settled nothing yet.
        ending = exchange.answer[-4:]
        score -= 1.5 * any(each.has("advises") or each.question or each.alternative for each in ending)
        score -= 0.4 * (exchange.enquires and not told and not exchange.changed)
        score -= 1.0 * bool(exchange.heading) + 0.6 * (exchange.enquires and not exchange.worked and not told)
    # The longer the work and its report, the likelier a sentence tells only of an edit, which git shows.
    return score - min(exchange.narrated / 5, 1.5) - 0.7 * (len(exchange.answer) > 25)


def _score(exchange: Exchange, sentence: Sentence, made: Choice | None, told: Sentence | None) -> float:
    has = sentence.has
    named = keys.names(sentence.text, files=False)
    score = 0.9 * has("state", "switch") + 0.4 * has("switch", "uses", "gone", "adopt") + 1.2 * has("decided")
    score += 0.6 * bool(named) + 0.3 * bool(named & exchange.asked) + 0.3 * bool(sentence.terms & exchange.asked)
    if figures := set(_FIGURE.findall(sentence.text)):
        score += 0.2 + 0.9 * any(figures.intersection(_FIGURE.findall(each.text)) for each in exchange.said)
    earlier = exchange.near(sentence, -1)
    score += 0.7 if sentence is exchange.lead else 0.3 * (not earlier or earlier.line != sentence.line)
    score += 0.5 * (sentence is exchange.lead and "#summary" in sentence.section)
    # "X is Y", of something that the user has just asked for.
    directed = not exchange.enquires and not exchange.user("bug") and not exchange.narrated
    score += 0.5 * (sentence is exchange.lead and directed and not has("me", "was", "did") and bool(named or figures))
    if made and (shared := len(sentence.terms & made.offered)):
        score += (1.8 if made.sure else 0.9 * (shared > 1)) * (1 if sentence is exchange.lead else 0.5)
    if told and sentence.terms & told.terms:
        score += 0.9
    score -= 1.5 * has("if", "later") + has("chore") + 0.8 * has("was") + 0.8 * has("resolved", "advises", "offers")
    score -= 0.7 * (bool(sentence.item) + sentence.opens("pronoun") + (sentence.size < 3)) + 0.3 * sentence.opens("me")
    score -= 0.5 * (sentence.text[-1] == ":" and not has("state", "switch")) * 2
    return score - 0.8 * (bool(exchange.narrated) and (sentence.opens("me") or sentence.text[-1] == ":"))


def _reported(exchange: Exchange, main: Sentence, weight: float, told: Sentence | None) -> Claim:
    """The reply's sentence, with what it leaves out: a figure or a name that the user set, and the reason."""
    earlier, later = exchange.near(main, -1), exchange.near(main, 1)
    parts = [earlier, main] if earlier and main.opens("pronoun") and earlier.line == main.line else [main]
    firm = told and told.has("decided")
    if told and firm and (told.has("because") or len(told.terms - main.terms) > len(told.terms) / 2):
        parts = [told, *parts] if len(main.terms - told.terms) > 2 else [told]
    line = " ".join(each.text for each in parts)
    figures = {figure for each in exchange.said for figure in _FIGURE.findall(each.text) if figure not in line}
    parts += [each for each in exchange.answer[:5] if each.asserts and figures.intersection(_FIGURE.findall(each.text))][:1]
    if not any(each.has("because") for each in parts):
        reasons = [each for each in exchange.said if each.terms & main.terms and each.asserts]
        reasons += [later] if later and later.line == main.line else []
        parts += [each for each in reasons if each.has("because")][:1]
    if weight >= 1.3 and later and later.line == main.line and keys.names(later.text, files=False) and width(line) < 120 and not later.has("did"):
        parts.append(later)
    return Claim("decision", statement(*(each.text for each in parts)), weight, _keys(exchange, main))


def _chosen(exchange: Exchange, made: Choice | None) -> Claim | None:
    previous = exchange.previous
    if not previous or not made or not made.chosen or exchange.said[0].question:
        return None
    head, *rest = made.chosen
    if head.has("chore", "passing") or head.question or head.text[-1] == ":" or sum(each.size for each in made.chosen) < 2:
        return None
    riders = [each for each in exchange.said if each.size >= 2 and each.asserts and not each.has("chore")]
    riders = [each for each in riders if len(_FIGURE.findall(each.text)) or not each.has("assent", "offers")]
    line = statement(head.text, *(each.text for each in riders[:1] + rest[:1]))
    # An option seldom says what it is an answer to.
    problem = next((each for each in previous.said if each.size >= 2 and not each.has("assent")), None)
    if problem and not picked(previous.turn.prompt) and len(problem.terms & head.terms) < 2 and width(problem.text) < min(120, WIDEST - 4 - width(line)):
        line = f"{plain(problem.text).rstrip('.。')} → {line}"
    lengthy = exchange.narrated > 6 or len(previous.reply) > 30 or Sentence(line).size < 4
    weight = 0.8 if lengthy or not made.sure else 1.1 if exchange.narrated > 1 or len(previous.reply) > 18 else 1.4
    return Claim("decision", line, weight, _keys(exchange, head))


def _stated(exchange: Exchange, told: Sentence | None) -> Claim | None:
    if not told or told.question or told.opens("pronoun") or (told.size < 2 and not keys.names(told.text)):
        return None
    explicit = told.has("decided") and not told.has("request")
    if not explicit and (exchange.user("bug", "try") or exchange.enquires):
        return None
    later = exchange.near(told, 1)
    reason = later if later and later.line == told.line and not later.has("chore", "later") else None
    named = told.has("because") or (len(exchange.reply) <= 2 and told.size >= 3) or (bool(keys.names(told.text)) and len(exchange.reply) <= 12)
    weight = 1.5 if explicit else 1.0 if named and told.size >= 2 and exchange.narrated < 2 else 0.6
    if not explicit and (exchange.turn.prompt.count("\n") > 3 or (exchange.previous and exchange.previous.narrated > 1)):
        weight = min(weight, 0.8)
    return Claim("decision", statement(told.text, text(reason)), weight, _keys(exchange, told))


def _keys(exchange: Exchange, main: Sentence) -> tuple[str, ...]:
    around = [each for each in (*exchange.said[:3], *exchange.answer[:3]) if each is not main and not each.item]
    return keys.of_decision(main, around)
