"""A turn's sentences, each with the features by which the picker scores it."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

from cmem.distil.sentences import Sentence, sentences
from cmem.distil.tokeniser import language_of, mentions, spellings, tokens
from cmem.model import AGENT, Turn
from cmem.quotations import width
from cmem.text import is_wide, pattern

USER, PLAN, REPLY, OFFER = "user", "plan", "reply", "offer"  # an offer ends the last reply, and this prompt accepts it

_step = partial(bisect, (1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233))
_COUNTED = ("changes", "failures", "actions", "earlier", "prompt", "reply")
_NOD, _CHATTY, _FEW = 200, 1500, 2  # the `width` of a reply that only acknowledges and of one in a chat; its actions
_NAME = r"(?a)\d+|(?<=[^.!?] )[A-Z]\w+|\b[a-z]+[_A-Z]\w+"
_TAGGED = r"(?ms)^<([\w-]{1,40})>$.*?(?:^</\1>|\Z)"
_OFFERED = 6  # sentences at the end of a reply
_LONGEST_ASSENT = 200  # in `width`
_TYPED = 12  # sentences of a prompt that are read for cues; a longer one was mostly pasted


class Candidate(NamedTuple):
    side: str
    message: Sequence[Sentence]
    at: int
    words: set[str]  # and pairs of words
    traits: list[str]  # its form, its place and what is said around it
    terse: bool  # the agent only nods, or the session is more talk than work: then what is said more often matters
    planned: bool  # it stands in a plan, and so is never the user's preference

    @property
    def sentence(self) -> Sentence:
        return self.message[self.at]


def candidates(turn: Turn, before: Sequence[Turn] = ()) -> list[Candidate]:
    """`before` holds the last few earlier turns of the session, oldest first."""
    if typed := next((each.text for each in turn.signals if each.kind == "feedback"), ""):
        plan = turn._replace(prompt=turn.prompt.removesuffix(typed), signals=())
        return candidates(plan, before) + candidates(turn._replace(prompt=typed, reply="", signals=(), speaker=""))
    if "</" in turn.prompt:  # a tagged block was put there by a tool, or pasted
        turn = turn._replace(prompt=pattern(_TAGGED).sub(lambda block: "\n" * len(block[0]), turn.prompt[:20_000]))
    prompt, reply = sentences(turn.prompt), sentences(turn.reply)
    changes = sum(action.kind == "change" for action in turn.actions)
    failures = sum(bool(action.status) for action in turn.actions)
    counts = (changes, failures, len(turn.actions), len(before), len(prompt), len(reply))
    common = ["", *(f"{name}={_step(count)}" for name, count in zip(_COUNTED, counts, strict=True))]  # "": the bias
    common += ["asked"] * any(each.asks for each in prompt[:_TYPED])
    common += ["corrects"] * bool(before and any(each.kind == "cut" for each in before[-1].signals))
    chatty = width(turn.reply) <= _CHATTY and all(len(each.actions) <= _FEW for each in (*before, turn))
    side = PLAN if turn.speaker == AGENT or turn.prompt.startswith("# ") else USER  # a pasted document reads as a plan
    terse = (side == USER or turn.speaker == AGENT) and (chatty or (not turn.actions and width(turn.reply) <= _NOD))
    common += ["terse"] * terse
    request = _marked("request", [word for words in _spelled(turn.prompt)[:4] for word in words[:30]] if terse else [])
    answer = _marked("answer", [word for words in _spelled(turn.reply)[:2] for word in words[:8]])
    found = [
        *_of(side, turn.prompt, common + answer, reply[:3] + reply[3:][-6:]),
        *_settled(turn, _of(REPLY, turn.reply, common + request, prompt[:_TYPED])),
    ]
    if before and side == USER and accepts(turn.prompt):
        found += _settled(before[-1], _of(OFFER, before[-1].reply, common, reply[:3], _OFFERED))
    return found


def accepts(prompt: str) -> bool:
    short = width(prompt) <= _LONGEST_ASSENT and not prompt.rstrip().endswith(("?", "？"))
    return short and mentions(prompt, "assent", first=True)


def _settled(turn: Turn, found: Iterable[Candidate]) -> Iterator[Candidate]:
    """Those of its reply that are in no plan, or in one that the user approved."""
    plans, end, closing = [], 0, -1
    for kind, text, verdict, _ in turn.signals:
        if kind == "plan" and (start := turn.reply.find(text, end)) >= 0:
            plans.append((range(start, end := start + len(text)), verdict))
        closing = turn.reply.rfind(text) if kind == "closing" else closing
    for each in found:
        verdicts = [verdict for span, verdict in plans if each.sentence.start in span]
        each.traits.extend([f"closing={each.sentence.start >= closing}"] * (closing >= 0))
        if not verdicts or (verdicts == ["approved"] and each.side == REPLY):
            yield each._replace(side=REPLY if each.terse else PLAN, planned=True) if verdicts else each


@lru_cache(8)
def _spelled(message: str) -> list[list[str]]:
    return [spellings(each.text) for each in sentences(message)]


def _marked(mark: str, words: Sequence[str]) -> list[str]:
    if words and is_wide(max(words)):
        words = [*words, *map(" ".join, pairwise(words))]
    return [f"{mark}:{word}" for word in dict.fromkeys(words)]


def _of(side: str, text: str, common: list[str], heard: Sequence[Sentence], last: int = 0) -> Iterator[Candidate]:
    """`heard` is what the other party said, and `last` how many sentences at the end are wanted, if not all."""
    message, spelled = sentences(text), _spelled(text)
    terse, other = "terse" in common, " ".join([each.text for each in heard])
    named, echoes = set(pattern(_NAME).findall(other)), {word for word in spellings(other) if len(word) > 4}
    echoes |= set() if other.isascii() else {f"{a} {b}" for a, b in pairwise(spellings(other)) if is_wide(a)}
    headings = {heading: _marked("under", spellings(heading)[:8]) for heading in {each.heading for each in message}}
    for at in range(max(len(message) - last, 0) if last else 0, len(message)):
        sentence, words = message[at], spelled[at]
        if sentence.item == "#" or len(words) < 2:
            continue
        follows = at > 0 and message[at - 1].line == sentence.line
        goes_on = at + 1 < len(message) and message[at + 1].line == sentence.line
        grams = {*words, *map(" ".join, pairwise(["^", *words]))}
        traits = [
            f"width={_step(width(sentence.text) / 12)}",
            f"first={_step(at)}",
            f"last={_step(len(message) - 1 - at)}",
            f"form={'-' if sentence.item == '-' else len(sentence.item[:1])}{follows:d}{goes_on:d}",
            f"ends={'.?!:。？！：'.find(sentence.text[-1])}",
            f"code={_step(words.count('`') + words.count('_'))}",
            f"echo={_step(len(grams & echoes))}",
            f"bold={text.count('**', sentence.start, sentence.end) > 0:d}",
            *common,
            *headings[sentence.heading],
            *_marked("after", spelled[at - 1][:4] if at else ()),
            *_marked("before", spelled[at + 1][:3] if at + 1 < len(message) else ()),
        ]
        if side == USER and len(message) <= _TYPED:
            traits += {f"cue={token.cue}" for token in tokens(sentence.text[:400], language_of(sentence.text))}
        if terse or side == USER:
            names = set(pattern(_NAME).findall(sentence.text))
            traits += (f"names={_step(len(names))}", f"renamed={_step(len(names & named))}")
        yield Candidate(REPLY if terse and side == PLAN else side, message, at, grams, traits, terse, side == PLAN)
