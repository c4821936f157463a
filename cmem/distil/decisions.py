"""Decisions: an option the user picks, a proposal they accept, a choice they state, or a design the reply reports."""

import re
from collections.abc import Iterator

from cmem.distil import keys
from cmem.distil.exchange import Claim, Exchange, text
from cmem.distil.prose import WIDEST, Sentence, plain, statement, width
from cmem.text import fold

_ORDINALS = (
    "1 a first former primeira primeiro 一 前",
    "2 b second latter segunda segundo 二 后",
    "3 c third terceira terceiro 三",
    "4 d fourth quarta quarto 四",
)
_NUMBER = {word: number for number, words in enumerate(_ORDINALS, 1) for word in words.split()}
_WORDY = "|".join(word for word in _NUMBER if len(word) > 1)
_PICK = re.compile(
    r"(?:(?:ok|okay|yes|yeah|sure|hm+|let'?s|go|going|with|do|take|pick|use|i|i'd|prefer|like|the|please|sim|vai|vamos"
    r"|pode|ser|faz|prefiro|de|na|no|com|a|o)[ ,.]+|[好行嗯那就选用按走来要的吧,] ?){0,5}?"
    rf"(?:(?:option|approach|number|opcao|alternativa|方案|选项|第|#) ?([1-4a-d一二三四])(?![a-z0-9])|({_WORDY})(?= one| option| opcao| ?[,.!]|$)"
    r"|([1-4a-d])(?= ?(?:$|[,.!):;。吧]| (?:but|and|please|pls|with|it is|sounds|then|mas|com|mesmo)\b))(?![.,:]\d)|([前后])(?:者|一))"
)
_DIGITS = re.compile(r"\d+")


def find(exchange: Exchange) -> Iterator[Claim]:
    claim = _accepted(exchange) or _stated(exchange) or _reported(exchange)
    if claim:
        yield claim
    others = [each for each in exchange.reply if each.has("decided") and each.asserts and not each.has("if", "undone")]
    for each in [] if exchange.muses or exchange.agent("offers") else others[:2]:
        if each.size >= 3 and not each.has("passing") and each.text[-1] != ":" and not (claim and (plain(each.text) in claim.text or each.terms <= exchange.asked)):
            reason = exchange.near(each, 1)
            said = statement(each.text, text(reason) if reason and reason.has("because") else "")
            yield Claim("decision", said, 1.2, keys.of_decision(each, ()))


def picked(prompt: str) -> int:
    """The number of the option that a prompt opens by choosing, or 0."""
    mark = _PICK.match(fold(prompt[:80]).strip())
    return _NUMBER[mark[mark.lastindex or 0]] if mark else 0


def _options(reply: tuple[Sentence, ...]) -> dict[int, list[Sentence]]:
    """The last numbered list, or failing that the bullets that end the reply's offer."""
    numbered: dict[int, list[Sentence]] = {}
    bulleted: dict[int, list[Sentence]] = {}
    for each in reply:
        if not each.item and each.has("offers") and not each.question and not each.has("advises"):
            bulleted = {}
        if number := _NUMBER.get(each.item):
            if number not in numbered or numbered[number][0].line != each.line:
                numbered[number] = []
            numbered[number].append(each)
        elif each.item == "-":
            bulleted.setdefault(each.line, []).append(each)
    return numbered or dict(enumerate(bulleted.values(), 1))


def _accepted(exchange: Exchange) -> Claim | None:
    previous, said, lead = exchange.previous, exchange.said, exchange.lead
    if not previous or not said or not previous.reply or said[0].has("declines") or exchange.enquires:
        return None
    options = _options(previous.answer)
    advice = [each for each in previous.answer if each.has("advises") and not each.question and not each.has("narration")]
    open_ended = any(each.question for each in previous.reply[-3:])
    weighed = bool(advice) or previous.agent("offers") or (previous.enquires and not previous.changed)
    number = picked(exchange.turn.prompt)
    if number and weighed:
        chosen = options.get(number, [])
    elif any(each.has("assent") for each in said[:2]) and (advice or (open_ended and weighed)):
        chosen = _advised(advice, options) or ([previous.lead] if previous.lead and len(previous.reply) <= 6 else [])
    elif previous.agent("offers") and (advice or open_ended) and said[0].size <= 5 and len(said) <= 3:
        # An option called by its name.
        named = [each for each in options.values() if each[0].terms & said[0].terms & keys.names(" a " + each[0].text)]
        if len(named) != 1:
            return None
        chosen = named[0]
    else:
        return None

    riders = [each for each in said if each.size >= 3 and each.asserts and not each.has("assent", "chore", "offers")]
    offered = frozenset().union(*(each.terms for each in previous.answer))
    if chosen and chosen[0].has("chore", "passing"):
        return None
    restated = lead and lead.size >= 3 and lead.terms & offered and not lead.has("chore") and not lead.opens("pronoun")
    if lead and restated and not (chosen and (_busy(exchange) or _logs(exchange, lead))):
        # A lead such as "I fixed both" accepts a chore, not a design.
        firm = bool(advice or number) and (lead.has("state", "switch") or not exchange.narrated or "#summary" in lead.section)
        firm = firm and (len(previous.reply) <= 30 or lead.has("state", "switch"))
        name = chosen[0] if number and chosen and not chosen[0].terms & lead.terms else None
        line = statement(text(name), lead.text, *_missing(exchange, lead))
        return Claim("decision", line, 1.5 if firm and not _busy(exchange) and not _logs(exchange, lead) else 0.8, _keys(exchange, lead))
    if not chosen or sum(each.size for each in chosen) < 2:
        return None
    line = statement(chosen[0].text, *(each.text for each in riders[:1]), text(chosen[1] if chosen[1:] else None))
    firm = _offered(previous, chosen[0]) if number else len(previous.answer) <= 20 and not _busy(exchange)
    firm = firm and Sentence(line).size >= 4 and chosen[0].text[-1] != ":"
    # An option seldom says what it is an answer to.
    problem = next((each for each in previous.said if each.size >= 2 and not each.has("assent")), None)
    if problem and len(problem.terms & chosen[0].terms) < 2 and width(problem.text + line) < WIDEST - 4:
        line = f"{plain(problem.text).rstrip('.。')} → {line}"
    weight = 0.8 if not firm else 1.0 if _busy(exchange) or len(previous.reply) > 30 else 1.4
    return Claim("decision", line, weight, _keys(exchange, chosen[0]))


def _advised(advice: list[Sentence], options: dict[int, list[Sentence]]) -> list[Sentence]:
    """The option that the advice points at, or else the advice."""
    for each in advice if len(options) > 1 else ():
        numbers = [_NUMBER[word] for word in each.words if word in _NUMBER and word != "a"]
        if numbers and each.size < 8 and (number := numbers[0]) in options:
            return options[number]
    return advice[-1:]


def _offered(exchange: Exchange, option: Sentence) -> bool:
    """Whether a list holds alternatives, and not findings or things to do."""
    at = exchange.reply.index(option)
    around = (*exchange.reply[max(at - 8, 0) : at + 1], *exchange.reply[-3:])
    return option.alternative or any(each.has("offers", "advises") for each in around)


def _logs(exchange: Exchange, lead: Sentence) -> bool:
    """Whether the lead tells of an edit, which git shows, or only introduces what follows."""
    return bool(exchange.narrated or len(exchange.answer) > 20) and (lead.opens("me") or lead.text[-1] == ":")


def _busy(exchange: Exchange) -> bool:
    return exchange.narrated > 6


def _missing(exchange: Exchange, lead: Sentence) -> list[str]:
    """The sentence that gives a figure which the user set and the lead leaves out, or the reason for the lead."""
    figures = {figure for each in exchange.said for figure in _DIGITS.findall(each.text) if len(figure) > 1}
    figures -= set(_DIGITS.findall(lead.text))
    pool = [each for each in (*exchange.answer[:4], *exchange.said) if each is not lead and each.asserts]
    found = [each.text for each in pool if figures.intersection(_DIGITS.findall(each.text))][:1]
    if not lead.has("because"):
        following = exchange.near(lead, 1)
        reasons = [each for each in exchange.said if each.terms & lead.terms]
        reasons += [following] if following and following.line == lead.line else []
        found += [each.text for each in reasons if each.has("because") and each.asserts][:1]
    return found


def _keys(exchange: Exchange, main: Sentence) -> tuple[str, ...]:
    around = [each for each in (*exchange.said[:3], *exchange.answer[:3]) if each is not main and not each.item]
    return keys.of_decision(main, around)


def _stated(exchange: Exchange) -> Claim | None:
    """The user says how it is to be."""
    lead = exchange.lead
    firm = [each for each in exchange.said if each.asserts and not each.has("if", "try", "asks", "request") and each.size >= 1 and not each.item]
    explicit = [each for each in firm if each.has("decided") and not each.has("later")]
    implied = [each for each in firm if each.has("switch", "adopt") and not each.has("chore", "later", "passing")]
    typed = len(exchange.turn.prompt) < 600 and not exchange.turn.prompt.count('"') % 2
    said = next(iter(explicit or (implied if typed else ())), None)
    if not said or (not explicit and (exchange.user("try") or exchange.enquires)):
        return None
    restated = lead and lead.terms & said.terms and not lead.has("chore", "if") and not lead.opens("pronoun")
    if lead and restated and lead.size >= 3 and not lead.opens("me") and not _busy(exchange):
        whole = explicit and (len(said.terms - lead.terms) > len(said.terms) / 2 or said.has("because"))
        line = statement(said.text, *[lead.text] * (len(lead.terms - said.terms) > 2)) if whole else ""
        weight = 1.5 if explicit else 0.8 if exchange.narrated > 2 else 1.3 if said.has("switch") else 1.1
        return Claim("decision", line or statement(lead.text, *_missing(exchange, lead)), weight, _keys(exchange, lead))
    if (said.size < 2 and not keys.names(said.text)) or said.opens("pronoun") or (exchange.user("bug") and not explicit):
        return None
    following = exchange.near(said, 1)
    reason = following if following and following.line == said.line and not following.has("chore", "later") else None
    named = said.has("because", "switch") or (bool(keys.names(said.text)) and len(exchange.reply) <= 12)
    weight = 1.5 if explicit else 1.1 if named and said.size >= 3 and exchange.narrated < 2 else 0.7
    return Claim("decision", statement(said.text, text(reason)), weight, _keys(exchange, said))


def _reported(exchange: Exchange) -> Claim | None:
    """Work was asked for, and the reply opens by saying how things now stand."""
    lead = exchange.lead
    if not lead or exchange.muses or exchange.heading or lead.size < 3 or not exchange.said:
        return None
    if lead.has("chore", "if", "blocked", "can't", "resolved", "undone", "later") or lead.opens("pronoun"):
        return None
    echoed = any(figure in lead.text for each in exchange.said for figure in _DIGITS.findall(each.text) if figure[1:])
    state = lead.has("state", "switch")
    if not lead.terms & exchange.asked or not (state or (echoed and not exchange.enquires)):
        return None
    if exchange.user("try") and exchange.agent("undone", "futile", "harm"):
        return None
    minor = exchange.user("bug", "chore", "refactor") or lead.opens("me") or exchange.narrated > 1 or len(exchange.reply) > 25
    minor = minor or _logs(exchange, lead)
    if exchange.enquires and (minor or not (exchange.changed or exchange.user("adopt", "switch") or lead.has("switch"))):
        minor = True
        if not exchange.reply[0].opens("assent", "chatter"):
            return None
    if minor and (_logs(exchange, lead) or lead.size < 5 or not state):
        return None
    weight = 0.7 if minor else 1.1 if echoed or keys.names(lead.text) else 0.9
    return Claim("decision", statement(lead.text, *_missing(exchange, lead)), weight, _keys(exchange, lead))
