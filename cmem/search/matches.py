"""Where a query's terms stand in a text: for rewarding those that stand together, and for snippets."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import accumulate, islice
from math import fsum

from cmem.language import openings
from cmem.search.document import chunk_terms
from cmem.text import fold, is_wide, one_line

MOST_PLACES = 40  # of one term in one text
NEAR = 80  # characters between terms that count as near; a third as many in Chinese
SNIPPET = 150
LONGEST_WORD = 200
_WIDE = 3


Match = tuple[int, int, str]
"""Start, end and term."""


class _Letters(dict[int, str]):
    """Folds a character to exactly one, so that offsets hold."""

    def __missing__(self, code: int) -> str:
        self[code] = fold(chr(code))[:1] or "\0"
        return self[code]


_LETTERS = _Letters()


class Marked:
    """A document's text on one line, and where some terms stand in it."""

    def __init__(self, parts: Iterable[str], terms: Iterable[str]) -> None:
        lines = [line for line in map(one_line, parts) if line]
        self.text = text = " ".join(lines)
        self._ends = list(accumulate(len(line) + 1 for line in lines))
        folded = text.lower() if text.isascii() else text.translate(_LETTERS)
        self.matches = sorted(each for term in terms for each in islice(_matches(text, folded, term), MOST_PLACES))

    def closeness(self) -> dict[str, float]:
        """For each term that has another near it in the same part, how near: 1 for side by side."""
        found: dict[str, float] = {}
        for at, (start, end, term) in enumerate(self.matches):
            stretch = _WIDE if is_wide(term) else 1
            reach = min(end + NEAR // stretch, self._ends[bisect_right(self._ends, start)] - 1)
            for other_start, _, other in self.matches[at + 1 : at + 5]:
                if other_start > reach:
                    break
                if other != term and other_start >= end:
                    near = (1 + (other_start - end) * stretch // 10) ** -0.5
                    found[term], found[other] = max(found.get(term, 0), near), max(found.get(other, 0), near)
        return found

    def snippet(self, weights: Mapping[str, float]) -> tuple[str, tuple[tuple[int, int], ...]]:
        """An excerpt from where the weightiest terms gather, and the spans in it that match."""
        text, matches = self.text, self.matches
        width = SNIPPET // _WIDE if any(map(is_wide, text[:: len(text) // 8 + 1])) else SNIPPET

        places = Counter(term for _, _, term in matches)

        def worth(at: int) -> float:
            last = bisect_right(matches, (matches[at][0] + width * 2 // 3,))
            return fsum({term: weights[term] * (1 + 1 / places[term]) for _, _, term in matches[at:last]}.values())

        start, end = _stretch(text, matches[max(range(len(matches)), key=worth)][0] if matches else 0, width)
        opening = "…" if start else ""
        spans: list[tuple[int, int]] = []
        for left, right, _ in matches:
            if start <= left < end:
                left, right = left - start + len(opening), min(right, end) - start + len(opening)
                if spans and left <= spans[-1][1]:
                    left, right = spans[-1][0], max(right, spans.pop()[1])
                spans.append((left, right))
        return opening + text[start:end] + ("…" if end < len(text) else ""), tuple(spans)


def _matches(text: str, folded: str, term: str) -> Iterator[Match]:
    """Where a term occurs. Only words that begin like it are split and stemmed, which skips nearly all."""
    word = term.lstrip("\1")
    wide = is_wide(word)
    for opening in [word] if wide else openings(word):
        start = folded.find(opening)
        while start >= 0:
            if wide:
                yield start, start + len(word), term
            elif (not (start and _in_word(folded[start - 1])) or text[start].isupper()) and (
                length := _length_of_term(text[start : start + LONGEST_WORD].partition(" ")[0], term)
            ):
                yield start, start + length, term
            start = folded.find(opening, start + len(opening))


def _in_word(character: str) -> bool:
    return (character.isalnum() and character < "\u3040") or character == "\0"


@lru_cache(1 << 12)
def _length_of_term(text: str, term: str) -> int:
    """Of the word, or the part of an identifier, that opens the text and gives this term; 0 if none does."""
    folded = text.translate(_LETTERS)
    for end in range(1, len(text) + 1):
        if end < len(text) and _in_word(folded[end]) and not (text[end].isupper() and not text[end - 1].isupper()):
            continue
        telling, plain = chunk_terms(text[:end])
        if term in telling[:1] or term in plain[:1]:
            return end
        if end == len(text) or not (_in_word(folded[end]) or text[end] in "_+#'’"):
            break
    return 0


def _stretch(text: str, first: int, width: int) -> tuple[int, int]:
    """Around `first`, from the start of a sentence if one is near, else of a word, to the end of a word."""
    start = max(0, first - width // 5)
    if start:
        sentence = max(text.rfind(mark, start, first) + len(mark) for mark in (". ", "? ", "! ", "。", "？"))
        start = sentence if sentence > start + 1 else text.find(" ", start, first) + 1 or start
    end = start + width
    if end >= len(text):
        return start, len(text)
    space = text.rfind(" ", max(first + 1, end - 20), end + 1)
    return start, end if space < 0 else space
