"""The line of a hit that is shown under its title. The title is the question, so this is the answer where it can be."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping
from heapq import nlargest
from math import fsum
from operator import itemgetter

from cmem.search.matches import PROMPT, REPLY, WIDE, Marked
from cmem.text import is_wide, one_line, pattern

WIDTH = 150
_PARTS = (0.7, 1, 0.5)  # what a match is worth in the prompt, the reply and the actions
_CANDIDATES = 8  # places whose sentences are read
_LISTING = 0.6
_IN_A_FACT = 1.5
_ANNOUNCED = 0.4
_ASKED = 0.3  # in a prompt that the title shows
_TITLE = 120  # characters of a prompt
_LEAST_ANSWER = 20  # characters: more than "Done."
_ANNOUNCEMENT = r"(?i)(?:now,? |first,? )?(?:let me|let['’]s|I['’]ll|I['’]m \w+ing|vou )|[让讓]我|我[来來先]"
_FULL_STOPS = (". ", "? ", "! ", "。", "？")

Spans = tuple[tuple[int, int], ...]


def snippet(marked: Marked, weights: Mapping[str, float], facts: Iterable[str] = ()) -> tuple[str, Spans]:
    """From where the weightiest terms gather, with the spans of it that match."""
    text, matches = marked.text, marked.matches
    width = WIDTH // WIDE if any(map(is_wide, text[:: len(text) // 8 + 1])) else WIDTH
    stated = [range(at, at + len(fact)) for fact in facts if (at := text.find(fact[: width // 5])) >= 0]
    answer = _answer(marked, stated, width)
    opening = marked.pieces[0]
    asked = min(opening.end, _TITLE * width // WIDTH) if opening.part == PROMPT else 0  # what the title shows
    places = Counter(term for _, _, term in matches)
    worths = {term: weights[term] * (1 + 1 / count) for term, count in places.items()}

    def gathered(at: int) -> tuple[float, int]:
        first = matches[at][0]
        piece = marked.piece_at(first)
        last = bisect_right(matches, (min(first + width * 2 // 3, piece.end),), at)
        found = fsum(map(worths.__getitem__, {match[2] for match in matches[at:last]}))
        if answer is not None and first < asked:
            return found * _ASKED, first
        return found * _PARTS[piece.part] * (_LISTING if piece.listing else 1), first

    def worth(candidate: tuple[float, int]) -> float:
        found, first = candidate
        if first >= asked and any(first in fact for fact in stated):
            return found * _IN_A_FACT
        sentence = _sentence(text, max(marked.piece_at(first).start, first - width), first)
        return found * (_ANNOUNCED if pattern(_ANNOUNCEMENT).match(text, sentence) else 1)

    candidates = nlargest(_CANDIDATES, map(gathered, range(len(matches))), key=itemgetter(0))
    _, first = max(candidates, key=worth, default=(0, 0))
    if answer is not None and first < asked:
        start = first = answer
    else:
        start = _start(text, marked.piece_at(first).start, first, width)
    limit = marked.said if first < marked.said else len(text)
    return _cut(marked, start, _end(text[:limit], first, start + width), limit)


def _answer(marked: Marked, stated: Iterable[range], width: int) -> int | None:
    """Where the reply gives its outcome: at its best fact, else in its last paragraph that is no question."""
    reply = [piece for piece in marked.pieces if piece.part == REPLY]
    if not reply or (size := marked.said - reply[0].start) < _LEAST_ANSWER * width // WIDTH:
        return None
    if size <= width:
        return reply[0].start
    for fact in stated:
        if reply[0].start <= fact.start < marked.said:
            return fact.start
    for paragraph in map(one_line, reversed(marked.parts[REPLY].split("\n\n")[-4:])):
        if len(paragraph) > width // 4 and not paragraph.endswith(("?", "？")) and not paragraph.startswith(("`", "|")):
            return max(reply[0].start, marked.text.rfind(paragraph[:width], 0, marked.said))
    return reply[0].start


def _sentence(text: str, earliest: int, at: int) -> int:
    """Where the sentence that holds `at` starts, if that is after `earliest`."""
    ends = (found + len(mark) for mark in _FULL_STOPS if (found := text.rfind(mark, earliest, at)) >= 0)
    return max(ends, default=earliest)


def _start(text: str, earliest: int, first: int, width: int) -> int:
    """Shortly before `first`: where a sentence starts if one is near, else a word."""
    if first - (sentence := _sentence(text, max(earliest, first - width), first)) <= width // 3:
        return sentence
    return text.find(" ", first - width // 5, first) + 1 or first - width // 5


def _end(text: str, first: int, end: int) -> int:
    """At the end of a word, if one is near."""
    if end >= len(text):
        return len(text)
    space = text.rfind(" ", max(first + 1, end - 20), end + 1)
    return end if space < 0 else space


def _cut(marked: Marked, start: int, end: int, limit: int) -> tuple[str, Spans]:
    piece = marked.piece_at(start)
    opening = "…" if start and (piece.start, piece.part) != (start, REPLY) else ""
    spans: list[tuple[int, int]] = []
    for left, right, _ in marked.matches:
        if start <= left < end:
            left, right = left - start + len(opening), min(right, end) - start + len(opening)
            if spans and left <= spans[-1][1]:
                left, right = spans[-1][0], max(right, spans.pop()[1])
            spans.append((left, right))
    return opening + marked.text[start:end] + ("…" if end < limit else ""), tuple(spans)
