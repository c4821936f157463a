"""BM25, a term at a time over whole posting lists, for documents and for their groups."""

import math
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

from cmem.search import inflections
from cmem.search.document import chunk_terms
from cmem.search.index import Snapshot
from cmem.search.segment import LENGTHS

K1, B = 2.0, 0.75  # BM25's constants for one document
GROUP_K1 = 3.0  # K1 for a whole session, where a term's repeats saturate later
MANY = 1000
_LOOK_UP = 12  # postings that can be scanned in the time that one look-up takes


class Term(NamedTuple):
    text: str
    weight: float  # the term's weight in the query, times its rarity
    documents: Sequence[int]
    counts: Sequence[int]
    forms: tuple[str, ...] = ()  # the word's stems in other languages, whose documents are among these

    def count_in(self, document: int) -> int:
        at = bisect_left(self.documents, document)
        return self.counts[at] if at < len(self.documents) and self.documents[at] == document else 0

    def within(self, among: Collection[int] | None) -> Iterable[tuple[int, int]]:
        """The documents that have the term, with its counts; only those in `among`, if that is given."""
        pairs = zip(self.documents, self.counts, strict=True)
        if among is None:
            return pairs
        if _LOOK_UP * len(among) < len(self.documents):
            return [(document, count) for document in among if (count := self.count_in(document))]
        return compress(pairs, map(among.__contains__, self.documents))


def look_up(index: Snapshot, terms: Mapping[str, float], written: str = "") -> list[Term]:
    """With the text that the terms came from, each also finds its word's inflections in the index's other languages."""
    found, forms = [], _forms(index, written) if written else {}
    for text, weight in terms.items():
        documents, counts = _of_any(index, (text, *forms[text])) if text in forms else index.postings(text)
        rarity = math.log(1 + (index.count - len(documents) + 0.5) / (len(documents) + 0.5))
        found.append(Term(text, weight * rarity, documents, counts, forms.get(text, ())))
    return found


def _forms(index: Snapshot, written: str) -> dict[str, tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = {}
    for word in inflections.words(written) if index.languages else ():
        stems = (stem for language in index.languages for stem in inflections.stems_in(word, language))
        if (telling := chunk_terms(word)[0]) and (known := index.known(stems)):
            found[telling[0]] = tuple(known)
    return found


def _of_any(index: Snapshot, terms: Iterable[str]) -> tuple[list[int], list[int]]:
    counts: dict[int, int] = {}
    for term in terms:
        for document, count in zip(*index.postings(term), strict=True):
            counts[document] = max(count, counts.get(document, 0))
    documents = sorted(counts)
    return documents, [counts[each] for each in documents]


def bm25(index: Snapshot, terms: Iterable[Term], allowed: Collection[int] | None = None) -> dict[int, float]:
    """A score is at most the sum of the terms' weights.

    Once the rarer terms have found many documents, the common ones only add to those, which halves the work.
    """
    per_length = K1 * B * index.count / index.length
    norms = [K1 * (1 - B) + per_length * length for length in LENGTHS]
    lengths = index.column("length")
    scores: dict[int, float] = {}
    for term in sorted(terms, key=lambda term: (-term.weight, term.text)):
        weight = term.weight
        for document, count in term.within(scores if len(scores) > MANY + index.count // 50 else allowed):
            scores[document] = scores.get(document, 0) + weight * count / (count + norms[lengths[document]])
    return scores


def group_bm25(index: Snapshot, terms: Iterable[Term], groups: Iterable[int]) -> dict[int, float]:
    """The scores of some groups, each taken as one long document."""
    per_length = GROUP_K1 * B * len(index.group_lengths) / index.length
    lists = [(term.weight, term.documents, term.counts) for term in terms if term.documents]
    scores = dict.fromkeys(groups, 0.0)
    for group in scores:
        norm = GROUP_K1 * (1 - B) + per_length * index.group_lengths[group]
        runs = index.group_runs[group]
        for weight, documents, counts in lists:
            count = 0
            for start, end in runs:
                at = bisect_left(documents, start)
                if at < len(documents) and documents[at] < end:
                    count += sum(counts[at : bisect_left(documents, end, at)])
            if count:
                scores[group] += weight * count / (count + norm)
    return scores


def best(index: Snapshot, scores: Mapping[int, float], count: int) -> list[int]:
    """Ties go to the newer document, then by stamp, so the order never depends on how the index was built."""
    least = sorted(scores.values())[-count] if len(scores) > count else -math.inf
    leaders = [document for document, score in scores.items() if score >= least]
    score_of, time_of = scores.__getitem__, index.column("time").__getitem__
    if len(set(zip(map(score_of, leaders), map(time_of, leaders), strict=True))) < len(leaders):
        leaders.sort(key=index.column("stamp").__getitem__, reverse=True)
    leaders.sort(key=time_of, reverse=True)
    leaders.sort(key=score_of, reverse=True)
    return leaders[:count]
