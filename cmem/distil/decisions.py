"""Decisions. No one cue tells them, so each sentence of the reply is weighed by the turn around it."""

import re
from collections.abc import Iterator

from cmem.distil import keys
from cmem.distil.choices import Choice, choice, picked
from cmem.distil.exchange import Claim, Exchange, grade, text
from cmem.distil.prose import WIDEST, Sentence, plain, statement, width

_FIGURE = re.compile(r"\d\d+|\d(?=\s?[A-Za-z%\u3400-\u9fff])")
_WEIGHTS = ((4.2, 1.5), (3.4, 1.3), (2.7, 1.05), (2.1, 0.8), (1.6, 0.6))
_REMARK = 0.8
_DESIGN = ("state", "switch", "uses", "decided")


def find(exchange: Exchange, others: list[Claim]) -> Iterator[Claim]:
    """`others` are the turn's facts of other kinds, whose sentences are taken."""
    taken = " ".join(claim.text for claim in others)
    made, told = choice(exchange), _told(exchange, taken)
    claim = _reported(exchange, made, told, others)
    # Where the reply is only "Done", the decision is in the option or in the user's own words.
    for other in filter(None, (_chosen(exchange, made), _stated(exchange, told))):
        if claim and claim.weight >= 1 and len(Sentence(claim.text).terms & Sentence(other.text).terms) >= 2:
            claim = claim._replace(weight=max(claim.weight, other.weight))
        elif not claim or other.weight > claim.weight:
            claim = other
    if claim:
        taken += claim.text
        yield claim

    # Either side may announce more of them.
    weighing = exchange.muses or exchange.agent("offers")
    for each in [each for each in (*exchange.said, *(() if weighing else exchange.reply)) if "decided" in each.cues][
        :4
    ]:
        fresh = plain(each.text)[:40] not in taken and (each in exchange.said or not each.terms <= exchange.asked)
        whole = each.asserts and each.size >= 3 and each.text[-1] != ":" and not each.opens("pronoun")
        if fresh and whole and not each.has("if", "undone", "passing", "request", "recap", "try"):
            yield Claim("decision", _worded(exchange, each, None), 1.2, keys.of_decision(each, ()))


def _told(exchange: Exchange, taken: str) -> Sentence | None:
    """The sentence in which the user says how it is to be."""
    firm = [
        each
        for each in exchange.said
        if each.has("decided", "switch", "adopt", "gone") and each.size >= 1 and each.text[-30:] not in taken
        if not each.item and not each.has("try", "asks", "later", "recap")
        if (not each.has("if") or each.has("decided")) and (not each.question or each.has("request"))
    ]
    explicit = [each for each in firm if each.has("decided") and each.asserts and not each.has("request")]
    typed = len(exchange.turn.prompt) < 800 and not exchange.turn.prompt.count('"') % 2
    implied = [each for each in firm if typed and not each.has("chore", "passing")]
    return next(iter(explicit or implied), None)


def _reported(exchange: Exchange, made: Choice | None, told: Sentence | None, others: list[Claim]) -> Claim | None:
    """The sentence of the reply that best says how things now stand."""
    if exchange.wordy and not made and not told and not any(other.kind == "rejected" for other in others):
        return None  # an agent at work says "X now does Y" of every edit, which git tells better
    scores = {
        each: _score(exchange, each, made, told)
        for at, each in enumerate(exchange.answer[:16])
        if at < 2 or each is exchange.lead or each.has(*_DESIGN)
        if each.asserts and each.size >= 2 and not any(each.text[-30:-1] in other.text for other in others)
    }
    if not scores:
        return None
    best = max(scores, key=scores.__getitem__)
    weight = grade(scores[best] + _context(exchange, made, told, {other.kind for other in others}), _WEIGHTS)
    if weight > _REMARK and _logs_an_edit(exchange, best, made, told):
        weight = _REMARK
    return Claim("decision", _worded(exchange, best, told), weight, _keys(exchange, best)) if weight else None


def _logs_an_edit(exchange: Exchange, sentence: Sentence, made: Choice | None, told: Sentence | None) -> bool:
    named = keys.names(sentence.text, files=False)
    if not exchange.wordy:
        return sentence.opens("me") and not sentence.has(*_DESIGN) and not (made and named & made.offered)
    asked = told and len(exchange.turn.prompt) < 250 and told.has("decided", "switch", "uses") and named & told.terms
    design = sentence.has(*_DESIGN) or "#summary" in sentence.section
    whole = not sentence.opens("me") and not sentence.has("chore") and sentence.text[-1] != ":"
    return not ((asked or (made and made.sure)) and design and whole)


def _context(exchange: Exchange, made: Choice | None, told: Sentence | None, kinds: set[str]) -> float:
    """How likely the turn is to settle something, whatever its sentences say."""
    score = 1.0 * ("rejected" in kinds) - 0.8 * bool(kinds & {"blocker", "preference"}) - 0.5 * ("next" in kinds)
    if not (made and made.sure):
        score -= 0.5 * exchange.user("bug") + 0.6 * exchange.user("chore", "refactor")
        score -= 2 * exchange.muses + bool(exchange.heading)
        # A reply that ends by offering has settled nothing yet.
        score -= 1.5 * any(each.has("advises") or each.question or each.alternative for each in exchange.answer[-4:])
        if exchange.enquires and not told:
            score -= 0.4 * (not exchange.changed) + 0.6 * (not exchange.worked)
    return score - min(exchange.narrated / 5, 1.5) - 0.7 * (len(exchange.answer) > 25)


def _score(exchange: Exchange, sentence: Sentence, made: Choice | None, told: Sentence | None) -> float:
    has, leads = sentence.has, sentence is exchange.lead
    named, figures = keys.names(sentence.text, files=False), set(_FIGURE.findall(sentence.text))
    # Its wording, and how specific it is.
    score = 0.9 * has("state", "switch") + 0.4 * has("switch", "uses", "gone", "adopt") + 1.2 * has("decided")
    score += 0.6 * bool(named) + 0.2 * bool(figures)
    score -= 1.5 * has("if", "later") + has("chore") + 0.8 * has("was") + 0.8 * has("resolved", "advises", "offers")
    score -= 0.5 * (has("bug") and not has("state"))
    # Whether it stands alone.
    introduces = sentence.text[-1] == ":"
    score -= 0.7 * (bool(sentence.item) + sentence.opens("pronoun") + (sentence.size < 3)) + 0.3 * sentence.opens("me")
    score -= introduces and not has("state", "switch")
    score -= 0.8 * (bool(exchange.narrated) and (sentence.opens("me") or introduces))
    # Its place.
    if leads:
        directed = not exchange.enquires and not exchange.user("bug") and not exchange.narrated
        score += 0.7 + 0.5 * ("#summary" in sentence.section)
        score += 0.5 * (directed and not has("me", "was", "did") and bool(named or figures))
    else:
        earlier = exchange.near(sentence, -1)
        score += 0.3 * (not earlier or earlier.line != sentence.line)
    # What it echoes of the prompt, and of an offer.
    score += 0.3 * bool(named & exchange.asked) + 0.3 * bool(sentence.terms & exchange.asked)
    score += 0.9 * bool(figures and figures & _figures(exchange)) + 0.9 * bool(told and sentence.terms & told.terms)
    if made and (shared := len(sentence.terms & made.offered)):
        score += (1.8 if made.sure else 0.9 * (shared > 1)) * (1 if leads else 0.5)
    return score


def _figures(exchange: Exchange) -> set[str]:
    return {figure for each in exchange.said for figure in _FIGURE.findall(each.text)}


def _worded(exchange: Exchange, main: Sentence, told: Sentence | None) -> str:
    """A sentence with what it leaves out: the user's own statement, a figure that they set, and the reason."""
    earlier, later = (
        each if each and each.line == main.line else None for each in (exchange.near(main, -1), exchange.near(main, 1))
    )
    parts = [earlier, main] if earlier and main.opens("pronoun") else [main]
    if told and told.has("decided") and (told.has("because") or len(told.terms - main.terms) > len(told.terms) / 2):
        parts = [told, *parts] if len(main.terms - told.terms) > 2 else [told]
    line = " ".join(each.text for each in parts)
    if missing := {figure for figure in _figures(exchange) if figure not in line}:
        parts += [each for each in exchange.answer[:5] if each.asserts and missing & set(_FIGURE.findall(each.text))][
            :1
        ]
    if not any(each.has("because") for each in parts):
        reasons = [each for each in exchange.said if each.asserts and each.terms & main.terms]
        parts += [each for each in (*reasons, later) if each and each.has("because")][:1]
    if later and width(line) < 100 and keys.names(later.text, files=False) and not later.has("did", "me", "decided"):
        parts.append(later)
    return statement(*(each.text for each in parts))


def _chosen(exchange: Exchange, made: Choice | None) -> Claim | None:
    """The option or proposal itself, with the user's amendment."""
    previous = exchange.previous
    if not previous or not made or not made.chosen or exchange.said[0].question:
        return None
    head, *rest = made.chosen
    if head.has("chore", "passing") or head.text[-1] in ":?" or sum(each.size for each in made.chosen) < 2:
        return None
    riders = [each for each in exchange.said if each.size >= 2 and each.asserts and not each.has("chore")]
    riders = [each for each in riders if _FIGURE.search(each.text) or not each.has("assent", "offers")]
    line = statement(head.text, *(each.text for each in riders[:1] + rest[:1]))
    # An option seldom says what it is an answer to.
    problem = next((each for each in previous.said if each.size >= 2 and not each.has("assent")), None)
    fits = problem and width(problem.text) < min(120, WIDEST - 4 - width(line))
    if problem and fits and len(problem.terms & head.terms) < 2 and not picked(previous.turn.prompt):
        line = f"{plain(problem.text).rstrip('.。')} → {line}"

    weight = 1.4
    if not made.sure or exchange.narrated > 6 or len(previous.reply) > 30 or Sentence(line).size < 4:
        weight = _REMARK
    elif exchange.wordy and not head.alternative:  # the list may as well be of findings, or of things to do
        weighed = head.has("advises") or previous.agent("offers")
        weight = _REMARK if not weighed else 1.4 if len(previous.reply) <= 12 else 0.95
    return Claim("decision", line, weight, _keys(exchange, head))


def _stated(exchange: Exchange, told: Sentence | None) -> Claim | None:
    """The user's own words."""
    if not told or told.question or told.opens("pronoun"):
        return None
    named, prompt = keys.names(told.text), exchange.turn.prompt
    if told.has("decided") and not told.has("request") and (named or told.size >= 2 or told.has("for")):
        weight = 1.5
    elif exchange.user("bug", "try") or exchange.enquires or told.size < 2:
        return None
    elif exchange.wordy:
        weight = 1.0 if named and told.has("switch", "uses") and len(prompt) < 250 and "\n" not in prompt else 0.6
    else:
        specific = named or told.has("because") or (len(exchange.reply) <= 2 and told.size >= 3)
        weight = 1.0 if specific and prompt.count("\n") <= 3 else 0.6
    later = exchange.near(told, 1)
    reason = (
        later if later and later.line == told.line and not later.has("chore", "later", "decided", "standing") else None
    )
    return Claim("decision", statement(told.text, text(reason)), weight, _keys(exchange, told))


def _keys(exchange: Exchange, main: Sentence) -> tuple[str, ...]:
    around = [each for each in (*exchange.said[:3], *exchange.answer[:3]) if each is not main and not each.item]
    return keys.of_decision(main, around)
