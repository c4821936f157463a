"""What the user chose, when the turn before offered options or proposed something."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cmem.distil.exchange import Exchange
from cmem.distil.prose import Sentence, figures_of, size, size_of, telling, terms_of
from cmem.text import fold, pattern

_ORDINALS = (
    "1 a first former primeira primeiro 一 前",
    "2 b second latter segunda segundo 二 后",
    "3 c third terceira terceiro 三",
    "4 d fourth quarta quarto 四",
)
_NUMBER = {word: number for number, words in enumerate(_ORDINALS, 1) for word in words.split()}
_WORDY = "|".join(word for word in _NUMBER if len(word) > 1)
_LEAD_INS = (
    "ok|okay|yes|yeah|sure|let's|lets|go|going|with|do|take|pick|use|i|i'd|think|prefer|like|the|please|sim|vai"
    "|vamos|vou|pode|ser|faz|prefiro|de|na|no|com|a|o"
)
_LABELS = "option|approach|number|opcao|alternativa|方案|选项|第|#"
_PICK = (
    rf"(?:(?:{_LEAD_INS}|hm+)[ ,.]+|[好行嗯那就选用按走来要的吧,] ?){{0,5}}?"
    rf"(?:(?:{_LABELS}) ?([1-4a-d一二三四])(?![a-z0-9])"
    rf"|({_WORDY})(?= one| option| opcao| ?[,.!]|$)"
    r"|([1-4a-d])(?= ?(?:$|[,.!):;。吧]| (?:but|and|please|pls|with|it is|sounds|then|mas|com|mesmo)\b))(?![.,:]\d)"
    r"|([前后])(?:者|一))"
)
_PICK_WORDS = frozenset([*_LEAD_INS.split("|"), *_NUMBER])
_PICK_PREFIXES = ("hm", *_LABELS.split("|"))
# What follows an article, and the same in Chinese. The last option and the middle one are counted from the end.
_PLACES = {
    1: ("first|former|primeiro|primeira", "前面?[那一]|前者|第一[个种条]"),
    2: ("second|segundo|segunda", "第二[个种条]"),
    3: ("third|terceiro|terceira", "第三[个种条]"),
    -1: ("latter|last|ultimo|ultima", "后面?[那一]|后者"),
    -2: ("middle|do meio", "中间[那的]"),
}
_PLACE_WORDS = [word for words, _ in _PLACES.values() for word in words.split("|")]
_PLACE = "(?<![a-z])(?:{})".format(
    "|".join(f"((?:the|n?[oa]) (?:{words})|{chinese})" for words, chinese in _PLACES.values())
)
_OPENING = 120  # characters of a prompt in which an option is picked
_NO_NOUN = r" one| option| opcao| ?[,.!]|$|[^\x00-\x7f]"  # "the first", but not "the first page"
_OR = r"[,;] or |, ou |, while |，或者?|，也|；"
_CLAUSES = r"[,.;，。；]"
_NEGATIONS = r"\b(?:no|not|nobody|never|don'?t|nao|nem|ninguem)\b|[不别没]"
# Scores of a candidate, in words that the user takes up from it.
_ADVISED, _PROPOSED = 1.5, 0.6  # added for the one that a bare yes would mean, and for one worded as a proposal
_CLEAR_LEAD = 0.9


class Choice(NamedTuple):
    chosen: Sequence[Sentence]  # the option or the proposal; empty if the user's words do not tell which
    sure: bool  # whether the user plainly took it


def picked(prompt: str) -> int:
    """The number of the option that a prompt opens by choosing, or 0. The last option is -1."""
    opening = fold(prompt[:_OPENING]).strip()
    if len(prompt) < _OPENING and _may_name_a_place(opening):
        mark = pattern(_PLACE).search(opening)
        if mark and pattern(_NO_NOUN).match(opening, mark.end()):
            return _place(mark)
    mark = pattern(_PICK).match(opening) if _may_pick(opening) else None
    return _NUMBER[mark[mark.lastindex or 0]] if mark else 0


def _may_pick(opening: str) -> bool:
    """Spares most prompts `_PICK`, which is slow to compile."""
    first = opening.partition(" ")[0]
    return not (first.isascii() and first.isalpha()) or first in _PICK_WORDS or first.startswith(_PICK_PREFIXES)


def _may_name_a_place(text: str) -> bool:
    """The same for `_PLACE`."""
    return not text.isascii() or any(word in text for word in _PLACE_WORDS)


def _place(mark: re.Match[str]) -> int:
    return list(_PLACES)[(mark.lastindex or 1) - 1]


def _nth(options: list[list[Sentence]], number: int) -> list[Sentence]:
    return options[number - 1 if number > 0 else number]


def choice(exchange: Exchange) -> Choice | None:
    previous, said = exchange.previous, exchange.said
    if not previous or not said or len(said) > 6 or said[0].has("declines") or not said[0].states:
        return None
    offering = previous.agent("offers", "advises") or any(each.alternative for each in previous.answer)
    number = picked(exchange.turn.prompt)
    assents = any(each.has("assent") and each.states for each in said[:2])
    defers = exchange.user("later", "weekday") and exchange.user("that")
    if previous.muses and not (defers or (offering and (number or assents))):
        return None
    options = _options(previous.answer, offering or (not previous.wordy and (previous.enquires or bool(number))))
    if number and (offering or previous.enquires or options):
        known = abs(number) <= len(options)
        return Choice(_nth(options, number) if known else (), known or offering)

    short = size_of(said) <= 10 and not exchange.user("chore", "bug") and not exchange.enquires
    if not (assents or short) or (previous.wordy and not (assents and offering)):
        return None
    unsettled = previous.enquires or previous.agent("would")
    if previous.worked and not (offering or (unsettled and (options or assents) and not previous.changed)):
        return None
    if options:
        weighed = previous.agent("offers") or (offering and previous.enquires)
        return _among_options(exchange, previous, options, assents, weighed)
    return _among_proposals(exchange, previous, assents, defers)


def _among_options(
    exchange: Exchange, previous: Exchange, options: list[list[Sentence]], assents: bool, weighed: bool
) -> Choice | None:
    """`weighed` tells that the list was put as a choice, and is not one of findings."""
    options = _with_comments(options, previous.answer)
    scores = _scores(previous, options, _uptake(exchange, previous, options), assents)
    *_, second, best = sorted(scores)
    if best - second >= _CLEAR_LEAD and (assents or weighed or not options[0][0].item):
        return Choice(options[scores.index(best)], True)
    return Choice((), False) if assents else None


def _among_proposals(exchange: Exchange, previous: Exchange, assents: bool, defers: bool) -> Choice | None:
    """With no list to choose from, any sentence of the last answer may be what the user takes up."""
    proposals = [
        [each] for each in previous.answer[:12] if _says(each) and each.size >= 2 and not each.opens("pronoun")
    ]
    if not proposals:
        return None
    uptake = _uptake(exchange, previous, proposals)
    scores = _scores(previous, proposals, uptake, assents)
    at = scores.index(max(scores))
    proposed, taken_up = proposals[at][0].has("would", "advises", "offers"), uptake[at] >= 1
    agreed = assents or defers
    if (agreed and (proposed or taken_up)) or (proposed and taken_up and not previous.worked):
        return Choice(proposals[at], agreed or uptake[at] >= 2)
    if defers and not previous.worked:  # "that" is put off, and can only be what was last discussed
        return Choice(max(proposals, key=lambda option: option[0].size), False)
    return None


def _scores(previous: Exchange, candidates: list[list[Sentence]], uptake: list[float], assents: bool) -> list[float]:
    advised = _advised(previous, candidates) if assents else None
    scores = []
    for option, score in zip(candidates, uptake, strict=True):
        if option == advised:
            score += _ADVISED
        if option[0].has("would", "offers"):
            score += _PROPOSED
        scores.append(score)
    return scores


def _says(sentence: Sentence) -> bool:
    """A proposal may well be put as a supposition."""
    return not sentence.question and not sentence.has("narration")


def stems(terms: Iterable[str]) -> set[str]:
    """Cruder than terms, so that "restore" meets "restoration"."""
    return {term[:5] for term in terms}


def _uptake(exchange: Exchange, previous: Exchange, candidates: Sequence[Sequence[Sentence]]) -> list[float]:
    """How much of each candidate, and of it alone, the user repeats and the agent then reports."""
    clauses = pattern(_CLAUSES).split(fold(exchange.turn.prompt[:400]))
    refused = stems(telling(" ".join(filter(pattern(_NEGATIONS).search, clauses))))
    repeated = stems(exchange.asked | terms_of(exchange.answer[:2])) - refused
    figures = figures_of(exchange.said)
    every = [stems(terms_of(option)) for option in candidates]
    scores = []
    for option, held in zip(candidates, every, strict=True):
        own = held.difference(stems(previous.asked), *(other for other in every if other is not held))
        score = size(own & repeated) + len(own & repeated & stems(option[0].names)) + bool(option[0].figures & figures)
        scores.append(score - size(own & refused))
    return scores


def _options(reply: Sequence[Sentence], offering: bool) -> list[list[Sentence]]:
    """The last list of a reply that weighs something, or else the halves of an "either, or"."""
    lines: dict[int, list[Sentence]] = {}
    for each in reply:
        if each.item and offering:
            if _NUMBER.get(each.item) == 1 and each.line not in lines:
                lines = {}
            if each.item != "-" or not lines or next(iter(lines.values()))[0].item == "-":
                lines.setdefault(each.line, []).append(each)
    if len(lines) > 1:
        return list(lines.values())
    could = [each for each in reply if each.has("would") and not each.opens("offers")]
    others = [each for each in reply[1:] if each.opens("offers")]
    if others and (earlier := [each for each in could if reply.index(each) < reply.index(others[0])]):
        return [[each] for each in (earlier[-1], *others)]  # "We could … Alternatively …"
    for at, each in enumerate(reply[:8]):
        weighs = each.has("would", "offers") or (at and reply[at - 1].has("offers"))
        if weighs and not each.question:
            halves = [half for half in pattern(_OR).split(each.text) if half.strip()]
            if len(halves) > 1:
                return [[Sentence(half, each.line)] for half in halves]
    return []


def _with_comments(options: list[list[Sentence]], reply: Sequence[Sentence]) -> list[list[Sentence]]:
    """What is then said of "the second" belongs to it."""
    if not options:
        return options
    for each in reply[:12]:
        for clause in each.text.replace("；", ";").split(";"):
            folded = fold(clause).strip()
            mark = pattern(_PLACE).match(folded) if _may_name_a_place(folded) else None
            if mark and abs(number := _place(mark)) <= len(options):
                _nth(options, number).append(Sentence(clause))
    return options


def _advised(previous: Exchange, options: list[list[Sentence]]) -> list[Sentence] | None:
    """The option that the agent's advice points at, by its number or by its words."""
    advice = [each for each in previous.answer if each.has("advises") and _says(each)]
    for each in advice:
        numbers = [_NUMBER[word] for word in each.words if word in _NUMBER and word != "a"]
        if numbers and numbers[0] <= len(options) and options[0][0].item:
            return _nth(options, numbers[0])
    said = terms_of(advice[-1:])
    return max(options, key=lambda option: len(option[0].terms & said)) if said else None
