"""A turn's sentences, each with the features by which the picker scores it."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from cmem.distil.sentences import Sentence, sentences, width
from cmem.distil.tokeniser import language_of, mentions, spellings, tokens
from cmem.model import AGENT, Turn
from cmem.text import is_wide, pattern

USER, PLAN, REPLY, OFFER = SIDES = ("user", "plan", "reply", "offer")
"""An offer is the end of the last reply, when this turn's prompt accepts it."""

_STEPS = (1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233)
_NOD, _CHATTY, _FEW = 200, 1500, 2  # the `width` of a reply that only acknowledges and of one in a chat; its actions
_NAME = r"(?a)\d+|(?<=[^.!?] )[A-Z]\w+|\b[a-z]+[_A-Z]\w+"
_OFFERED = 6  # sentences at the end of a reply
_LONGEST_ASSENT = 200  # in `width`
_TYPED = 12  # sentences of a prompt that are read for cues; a longer one was mostly pasted


class Candidate(NamedTuple):
    side: str
    message: Sequence[Sentence]
    at: int
    words: set[str]  # and pairs of words
    traits: list[str]  # its form, its place and what is said around it
    terse: bool  # whether its turn is a short exchange, where what is said at all more often matters

    @property
    def sentence(self) -> Sentence:
        return self.message[self.at]


def candidates(turn: Turn, before: Sequence[Turn] = ()) -> list[Candidate]:
    """`before` holds the last few earlier turns of the session, oldest first."""
    if typed := next((each.text for each in turn.signals if each.kind == "feedback"), ""):
        plan = turn._replace(prompt=turn.prompt.removesuffix(typed), signals=())
        return candidates(plan, before) + candidates(turn._replace(prompt=typed, reply="", signals=(), speaker=""))
    prompt, reply = sentences(turn.prompt), sentences(turn.reply)
    asked, answered = _spelled(turn.prompt), _spelled(turn.reply)
    changes = sum(action.kind == "change" for action in turn.actions)
    failures = sum(bool(action.status) for action in turn.actions)
    counts = {"changes": changes, "failures": failures, "actions": len(turn.actions), "earlier": len(before)}
    counts |= {"prompt": len(prompt), "reply": len(reply)}
    common = ["", *(f"{name}={_step(count)}" for name, count in counts.items())]  # the first is the intercept
    common += ["asked?"] * any(each.asks for each in prompt[:_TYPED])
    common += ["interrupted"] * bool(before and not before[-1].reply.rstrip().endswith((".", "?", "!", "。", "？")))
    terse = _is_terse(turn, before)
    common += ["terse"] * terse
    request = _marked("request", [word for words in asked[:4] for word in words[:30]]) if terse else []
    opening = [word for words in answered[:2] for word in words[:8]]
    side = PLAN if turn.speaker == AGENT else USER
    found = [
        *_of(side, turn.prompt, [*common, *_marked("answer", opening)], reply[:3] + reply[3:][-6:]),
        *_settled(turn, _of(REPLY, turn.reply, common + request, prompt[:_TYPED])),
    ]
    if before and side == USER and accepts(turn.prompt):
        found += _settled(before[-1], _of(OFFER, before[-1].reply, common, reply[:3], _OFFERED))
    return found


def accepts(prompt: str) -> bool:
    short = width(prompt) <= _LONGEST_ASSENT and not prompt.rstrip().endswith(("?", "？"))
    return short and mentions(prompt, "assent", first=True)


def _is_terse(turn: Turn, before: Sequence[Turn]) -> bool:
    """Whether the agent only nods, or the session is more talk than work."""
    if turn.speaker == AGENT or width(turn.reply) > _CHATTY:
        return False
    return (not turn.actions and width(turn.reply) <= _NOD) or all(len(each.actions) <= _FEW for each in (*before, turn))


def _plans(turn: Turn) -> Iterator[tuple[range, str]]:
    """Where each plan stands in the reply, with its verdict."""
    at = 0
    for signal in turn.signals:
        if signal.kind == "plan" and (start := turn.reply.find(text := signal.text.strip(), at)) >= 0:
            at = start + len(text)
            yield range(start, at), signal.detail


def _settled(turn: Turn, found: Iterable[Candidate]) -> Iterator[Candidate]:
    """Those of its reply that are in no plan, or in one that the user approved."""
    plans = list(_plans(turn))
    for each in found:
        verdict = next((verdict for span, verdict in plans if each.sentence.start in span), None)
        if verdict is None or (verdict == "approved" and each.side == REPLY):
            yield each._replace(side=PLAN) if verdict else each


@lru_cache(8)
def _spelled(message: str) -> list[list[str]]:
    return [spellings(each.text) for each in sentences(message)]


def _named(text: str) -> set[str]:
    """Its figures, proper names and identifiers."""
    return set(pattern(_NAME).findall(text.replace("`", " ")))


def _step(count: float) -> int:
    return bisect(_STEPS, count)


def _marked(mark: str, words: Sequence[str]) -> list[str]:
    if words and is_wide(max(words)):
        words = [*words, *map(" ".join, pairwise(words))]
    return [f"{mark}:{word}" for word in dict.fromkeys(words)]


def _of(side: str, text: str, common: list[str], heard: Sequence[Sentence], last: int = 0) -> Iterator[Candidate]:
    """`heard` is what the other party said, and `last` how many sentences at the end are wanted, if not all."""
    message, spelled = sentences(text), _spelled(text)
    other = [spellings(each.text) for each in heard]
    echoes = {word for words in other for word in words if len(word) > 4}
    echoes |= {" ".join(pair) for words in other for pair in pairwise(words) if pair[0] >= "\u3400"}
    named = _named(" ".join(each.text for each in heard))
    headings = {heading: _marked("under", spellings(heading)[:8]) for heading in {each.heading for each in message}}
    for at in range(max(len(message) - last, 0) if last else 0, len(message)):
        sentence, words = message[at], spelled[at]
        if sentence.item == "#" or len(words) < 2:
            continue
        follows = at > 0 and message[at - 1].line == sentence.line
        goes_on = at + 1 < len(message) and message[at + 1].line == sentence.line
        ending = sentence.text[-1] if sentence.text[-1] in ".?!:。？！：" else ""
        grams = {*words, *map(" ".join, pairwise(["^", *words]))}
        traits = [
            f"width={_step(width(sentence.text) / 12)}",
            f"first={_step(at)}",
            f"last={_step(len(message) - 1 - at)}",
            f"form={'-' if sentence.item == '-' else len(sentence.item[:1])}{follows:d}{goes_on:d}",
            f"ends={ending}",
            f"code={_step(words.count('`') + words.count('_'))}",
            f"echo={_step(len(grams & echoes))}",
            f"bold={text.count('**', sentence.start, sentence.end) > 0:d}",
            f"named={_step(len(own := _named(sentence.text)))}",
            f"renamed={_step(len(own & named))}",
            *common,
            *headings[sentence.heading],
            *_marked("after", spelled[at - 1][:4] if at else ()),
            *_marked("before", spelled[at + 1][:3] if at + 1 < len(message) else ()),
        ]
        if side == USER and len(message) <= _TYPED:
            traits += {f"cue={token.cue}" for token in tokens(sentence.text[:400], language_of(sentence.text))}
        yield Candidate(side, message, at, grams, traits, "terse" in common)
