"""What the user chose, when the turn before offered options or proposed something."""

import re
from typing import NamedTuple

from cmem.distil import keys
from cmem.distil.exchange import Exchange
from cmem.distil.prose import Sentence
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
    r"(?:(?:ok|okay|yes|yeah|sure|hm+|let'?s|go|going|with|do|take|pick|use|i|i'd|think|prefer|like|the|please|sim|vai"
    r"|vamos|vou|pode|ser|faz|prefiro|de|na|no|com|a|o)[ ,.]+|[好行嗯那就选用按走来要的吧,] ?){0,5}?"
    r"(?:(?:option|approach|number|opcao|alternativa|方案|选项|第|#) ?([1-4a-d一二三四])(?![a-z0-9])"
    rf"|({_WORDY})(?= one| option| opcao| ?[,.!]|$)"
    r"|([1-4a-d])(?= ?(?:$|[,.!):;。吧]| (?:but|and|please|pls|with|it is|sounds|then|mas|com|mesmo)\b))(?![.,:]\d)"
    r"|([前后])(?:者|一))"
)


class Choice(NamedTuple):
    chosen: list[Sentence]  # the option or the proposal; empty if the user's words do not tell which
    offered: frozenset[str]  # the terms of all that was on offer
    sure: bool  # whether real alternatives were weighed, and the user plainly took one


def picked(prompt: str) -> int:
    """The number of the option that a prompt opens by choosing, or 0."""
    mark = _PICK.match(fold(prompt[:80]).strip())
    return _NUMBER[mark[mark.lastindex or 0]] if mark else 0


def choice(exchange: Exchange) -> Choice | None:
    previous, said = exchange.previous, exchange.said
    if not previous or not previous.answer or not said or said[0].has("declines") or previous.muses:
        return None
    answer = previous.answer
    short = len(said) <= 6
    if previous.worked and not (
        short and (exchange.user("assent") or previous.agent("offers", "advises") or picked(exchange.turn.prompt))
    ):
        return None
    options = _options(answer)
    advice = [each for each in answer if each.has("advises") and not each.question and not each.has("narration")]
    asked = any(each.question for each in answer[-3:])
    weighed = bool(advice) or any(each.has("offers") or each.alternative for each in answer)
    consulted = previous.enquires and not previous.changed
    offered = frozenset().union(*(each.terms for each in answer))
    if not previous.worked and not previous.narrated and len(answer) <= 20:
        # A name that the agent brought up, and that the next reply opens with, was proposed whatever the wording.
        proposed = keys.names(" ".join(each.text for each in answer), files=False) - previous.asked
        lead = exchange.lead
        taken_up = bool(lead and proposed & keys.names(lead.text) and not lead.opens("me") and not exchange.enquires)
    else:
        taken_up = False
    if (number := picked(exchange.turn.prompt)) and (weighed or consulted):
        return Choice(options.get(number, []), offered, weighed or len(answer) <= 20)
    if any(each.has("assent") and not each.question for each in said[:2]) and (
        advice or taken_up or (asked and (weighed or consulted))
    ):
        fallback = [previous.lead] if previous.lead and asked and len(previous.reply) <= 6 else []
        return Choice(_advised(advice, options) or fallback, offered, weighed or len(answer) <= 12)
    if (weighed or asked or len(options) > 1 or not previous.worked) and not said[0].question and not previous.changed:
        # An option called by its name: by a word that the others lack.
        heads = [option[0].terms for option in options.values()]
        named = [
            option
            for option in options.values()
            if any(sum(term in head for head in heads) == 1 for term in option[0].terms & said[0].terms)
        ]
        brief = weighed and len(named) == 1 and said[0].size <= 4 and len(said) <= 2
        return Choice(named[0] if brief else [], offered, brief or taken_up)
    return None


def _options(reply: tuple[Sentence, ...]) -> dict[int, list[Sentence]]:
    """The last numbered list, or failing that the bullets that follow an offer."""
    numbered: dict[int, list[Sentence]] = {}
    bulleted: dict[int, list[Sentence]] = {}
    offering = False
    for each in reply:
        if number := _NUMBER.get(each.item):
            if number not in numbered or numbered[number][0].line != each.line:
                numbered[number] = []
            numbered[number].append(each)
        elif each.item and offering:
            bulleted.setdefault(each.line, []).append(each)
        offering = offering or each.has("offers")
    return numbered or dict(enumerate(bulleted.values(), 1))


def _advised(advice: list[Sentence], options: dict[int, list[Sentence]]) -> list[Sentence]:
    """The option that the advice points at, or else the advice."""
    for each in advice if len(options) > 1 else ():
        numbers = [_NUMBER[word] for word in each.words if word in _NUMBER and word != "a"]
        if numbers and each.size < 8 and numbers[0] in options:
            return options[numbers[0]]
    return advice[-1:]
