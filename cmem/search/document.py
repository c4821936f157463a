"""What the index is given, and how its text becomes weighted terms."""

import hashlib
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from cmem.language import STOP_WORDS, stem
from cmem.text import is_wide, words

# What one occurrence of a term counts for, in each part of a document.
BODY = 2
LEAD = 2
HEADLINE = 1
MOST = 255


class Document(NamedTuple):
    id: str
    stamp: int  # changes whenever anything here does
    lead: str  # a prompt, or a note's name
    body: str
    headline: str = ""  # a title, facts and file names
    time: float = 0.0
    position: int = 0  # in its group, from 1; 0 for a document that has no neighbours
    tags: tuple[str, ...] = ()  # what filters select by
    stored: Any = None  # JSON that comes back with a hit

    @property
    def content(self) -> int:
        """Names the text, whose vectors stay good when only the rest changes."""
        return fingerprint((self.lead, self.body))


class Entry(NamedTuple):
    """A document that the index should hold. It is loaded only if the index lacks its stamp."""

    id: str
    stamp: int
    load: Callable[[], Document | None]

    @classmethod
    def of(cls, document: Document) -> "Entry":
        return cls(document.id, document.stamp, lambda: document)


def fingerprint(value: object) -> int:
    """64 bits that stand for a value made of tuples, strings and numbers."""
    return int.from_bytes(hashlib.blake2b(repr(value).encode(), digest_size=8).digest())


def tag_term(tag: str) -> str:
    return "\0" + tag  # no text gives this term


@lru_cache(1 << 17)
def chunk_terms(chunk: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The telling terms of a stretch without spaces, and its stop words, which are indexed apart."""
    found = words(chunk)
    return (
        tuple(stem(word) for word in found if word not in STOP_WORDS),
        tuple("\1" + word for word in found if word in STOP_WORDS),
    )


def weigh(document: Document) -> tuple[dict[str, int], int]:
    """The weight of each term, and the document's length in the same unit."""
    weights: dict[str, int] = {}
    length = 0
    for text, weight in ((document.body, BODY), (document.lead, LEAD), (document.headline, HEADLINE)):
        found: list[str] = []
        plain: list[str] = []
        for telling, stop_words in map(chunk_terms, text.split()):
            found += telling
            plain += stop_words
        length += len(found) * weight
        if not text.isascii():
            found += characters(text)
        for term, count in Counter(found).items():
            weights[term] = weights.get(term, 0) + count * weight
        weights.update(dict.fromkeys(plain, 1))
    weights.update(dict.fromkeys(map(tag_term, document.tags), 1))
    return weights, length


def characters(text: str) -> list[str]:
    """Chinese characters one by one: each is a word or close to one, and a query may be no more."""
    return [character for character in text if character >= "\u3040" and is_wide(character)]
