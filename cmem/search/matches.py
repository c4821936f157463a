"""Where a query's terms stand in a text: for rewarding those that stand together, and for snippets."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from cmem.language import openings
from cmem.search.document import chunk_terms
from cmem.text import fold, is_wide, one_line

MOST_PLACES = 40  # of one term in one text
NEAR = 80  # characters; Chinese says as much in a third of them
SNIPPET = 150
_WIDE = 3


class Match(NamedTuple):
    start: int
    end: int
    term: str


class _Letters(dict[int, str]):
    """Folds a character to exactly one, so that offsets hold."""

    def __missing__(self, code: int) -> str:
        self[code] = fold(chr(code))[:1] or "\0"
        return self[code]


_LETTERS = _Letters()


def find(text: str, terms: Iterable[str]) -> list[Match]:
    """In order. Only the words that open like a term are split and stemmed, which spares nearly all of them."""
    folded = text.lower() if text.isascii() else text.translate(_LETTERS)
    return sorted(match for term in terms for match in islice(_matches(text, folded, term), MOST_PLACES))


def _matches(text: str, folded: str, term: str) -> Iterator[Match]:
    word = term.lstrip("\1")
    for opening in [word] if is_wide(word) else openings(word):
        start = folded.find(opening)
        while start >= 0:
            end = start + len(opening)
            if is_wide(word):
                yield Match(start, end, term)
            elif not (start and _in_word(folded[start - 1])) or text[start].isupper():
                end = _end_of_term(text, folded, start, term)
                if end:
                    yield Match(start, end, term)
            start = folded.find(opening, start + len(opening))


def _in_word(character: str) -> bool:
    return (character.isalnum() and character < "\u3040") or character == "\0"


def _end_of_term(text: str, folded: str, start: int, term: str) -> int:
    """Where the word, or the part of an identifier, that gives this term ends; 0 if none starts here."""
    last = min(len(text), start + 80)
    for end in range(start + 1, last + 1):
        if end < last and _in_word(folded[end]) and not (text[end].isupper() and not text[end - 1].isupper()):
            continue
        telling, plain = chunk_terms(text[start:end])
        if term in telling[:1] or term in plain[:1]:
            return end
        if end == last or not (_in_word(folded[end]) or text[end] in "_+#'’"):
            break
    return 0


def closeness(parts: Iterable[str], terms: Sequence[str]) -> dict[str, float]:
    """For each term that has another near it, how near: 1 for side by side."""
    matches = find((" " * (NEAR + 1)).join(parts), terms) if len(terms) > 1 else []
    found: dict[str, float] = {}
    for at, first in enumerate(matches):
        for second in matches[at + 1 : at + 5]:
            gap = (second.start - first.end) * (_WIDE if is_wide(first.term) else 1)
            if second.term != first.term and 0 <= gap <= NEAR:
                near = (1 + gap // 10) ** -0.5
                for term in (first.term, second.term):
                    found[term] = max(found.get(term, 0), near)
    return found


def snippet(text: str, weights: Mapping[str, float]) -> tuple[str, tuple[tuple[int, int], ...]]:
    """One line from where the weightiest terms gather, and the spans of it that match."""
    text = one_line(text)
    matches = find(text, weights)
    width = SNIPPET // _WIDE if any(map(is_wide, text[:: len(text) // 8 + 1])) else SNIPPET

    def worth(at: int) -> float:
        reach = matches[at].start + width * 3 // 4
        return sum(weights[term] for term in sorted({each.term for each in matches[at : at + 20] if each.end <= reach}))

    first = matches[max(range(len(matches)), key=worth)].start if matches else 0
    start, end = _stretch(text, first, width)
    opening = "…" if start else ""
    spans: list[tuple[int, int]] = []
    for match in matches:
        if start <= match.start < end:
            left, right = (min(at, end) - start + len(opening) for at in match[:2])
            if spans and left <= spans[-1][1]:
                left, right = spans[-1][0], max(right, spans.pop()[1])
            spans.append((left, right))
    return opening + text[start:end] + ("…" if end < len(text) else ""), tuple(spans)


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
