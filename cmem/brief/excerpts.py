"""The sentences of a turn that tell how it came out."""

from collections.abc import Mapping
from typing import NamedTuple

from cmem.brief.episodes import Step, is_within, stems
from cmem.brief.repeats import Known
from cmem.distil.sentences import Sentence, sentences, shorten
from cmem.model import AGENT, RETIRED
from cmem.render.recall import Quoted
from cmem.text import fold, pattern
from cmem.tokens import clip, estimate

_WIDEST = 520  # of a sentence
_ASKED = 160  # the same for a prompt that is quoted only to say what the answer is to
_LAST_MESSAGE = 2_000  # characters that stand for a reply's last message, if that is not marked
_WORTH = 0.45  # of the best sentence's score: one with less is left out
_SETTLES = (
    r"\b(?:because|caused?|reason|fix(?:ed)?|instead|must|never|always|only|final|rule|decid\w+|agreed|now|so that"
    r"|porque|causa|corrigi\w*|em vez|nunca|sempre|agora)\b|因为|因為|原因|根因|修复|修復|改[为為成用]|必须|必須|不要|决定|決定"
)
_NARRATES = (
    r"^(?:(?:now|first|next|ok|okay|good|great),? )?(?:let me|let's|i'll (?:now |first )?(?:start|check|look|read|run)"
    r"|i'm (?:now )?\w+ing|i need to|vou)\b|^(?:now )?(?:update|add|run|check) .*:$|[让讓]我|我[来來先]"
)
_ROUTINE = r"\b(?:tests?|checks?|lint\w*|builds?)\b.{0,30}\b(?:pass\w*|clean\w*|green|succe\w+)\b"


class Piece(NamedTuple):
    score: float
    place: int
    side: str  # user, agent, or noted for a fact in words of its own
    text: str


class Subject:
    """How much of the prompt a text holds. A stem is looked for as the start of a word, which spares stemming."""

    def __init__(self, weights: Mapping[str, float]) -> None:
        self._starts = {
            term[:-1] if len(term) > 4 else f" {term}" if term.isascii() and len(term) < 4 else term: weight
            for term, weight in weights.items()
        }

    def share(self, text: str) -> float:
        """From 0 towards 1."""
        folded = f" {fold(text)}"
        held = sum(weight for start, weight in self._starts.items() if start in folded)
        return held / (held + 1)


def pieces(step: Step, subject: Subject, known: Known) -> list[Piece]:
    """The best first. Nothing if the agent already has the best."""
    turn, facts = step.turn, [each.fact for each in step.facts if each.in_force and each.fact.kind != "next"]
    found: list[Piece] = []
    # What the user has retired may be in the turn in any words.
    if not any(each.status == RETIRED for each in step.ended):
        mark = next((each.text for each in turn.signals if each.kind == "closing"), "")
        closing = turn.reply.rfind(mark) if mark else len(turn.reply) - _LAST_MESSAGE
        asked, replied = sentences(turn.prompt)[:12], sentences(turn.reply)
        side = "plan" if turn.speaker == AGENT else "user"
        found += (_piece(each, at, side, 0.3, subject) for at, each in enumerate(asked) if each.item != "#")
        last = [each for each in replied if each.start >= closing]
        for at, each in enumerate(replied, len(asked)):
            if each.item != "#":
                lead = 0.3 if each in last[:2] or each is replied[-1] else 0
                found.append(_piece(each, at, "agent", 0.6 + lead if each.start >= closing else 0, subject))
    for at, fact in enumerate(facts):
        own = [n for n, each in enumerate(found) if len(each.text) > 12 and _alike(each.text, fact.text)]
        gain = 0.3 + 0.3 * min(fact.weight, 1.5)
        for number in own:
            found[number] = found[number]._replace(score=found[number].score + gain)
        if not own:
            found.append(Piece(1 + gain + subject.share(fact.text), 10_000 + at, "noted", fact.text))
    for ended in step.ended:
        gone = stems(ended.fact.text)
        found = [
            e
            for e in found
            if e.side == "noted" or not (is_within(e.text, gone, 0.6) or _alike(e.text, ended.fact.text))
        ]
    found.sort(key=lambda each: -each.score)
    least = _WORTH * found[0].score if found else 0
    fresh = [each for each in found if not known.holds(each.text)]
    if fresh[:1] != found[:1] and not any(each.score >= 0.8 * found[0].score for each in fresh):
        return []
    opening = next((each for each in sorted(fresh, key=lambda each: each.place) if each.side in ("user", "plan")), None)
    best = [each for each in fresh if each.score >= least]
    answer = next((each for each in fresh if each.side in ("agent", "noted")), None)
    question = next((each for each in best if each.side in ("user", "plan")), None)
    if opening and not question:
        question = opening._replace(text=shorten(opening.text, _ASKED))
    return list(dict.fromkeys(filter(None, [answer, question, *best])))


def _alike(sentence: str, fact: str) -> bool:
    return sentence.rstrip(".。…")[:60] in fact or fact.rstrip(".。…")[:60] in sentence


def _piece(sentence: Sentence, place: int, side: str, start: float, subject: Subject) -> Piece:
    text = shorten(sentence.text, _WIDEST)
    folded = fold(text).replace("’", "'")
    score = start + subject.share(text) + 0.3 * bool(pattern(_SETTLES).search(folded))
    score += 0.15 * (any(map(str.isdigit, text)) or "`" in text)
    is_idle = side == "agent" and (
        sentence.asks or pattern(_NARRATES).search(folded) or pattern(_ROUTINE).search(folded)
    )
    is_slight = text.endswith((":", "：")) or len(text.encode()) < 25
    return Piece(score * (0.3 if is_idle else 0.5 if is_slight else 1), place, side, text)


def within(best_first: list[Piece], tokens: int) -> list[Quoted]:
    """As many as fit, in the order in which they were said."""
    taken: list[Piece] = []
    for each in best_first:
        if (cost := estimate(each.text) + 1) <= tokens and not any(_alike(each.text, e.text) for e in taken):
            tokens -= cost
            taken.append(each)
        elif not taken:
            taken.append(each._replace(text=clip(each.text, tokens)))
            break
    return [Quoted(each.side, each.text) for each in sorted(taken, key=lambda each: each.place) if each.text]
