"""BM25, a term at a time over whole posting lists, for documents and for their groups."""

import heapq
import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from cmem.search.document import BODY
from cmem.search.index import Snapshot
from cmem.search.segment import LENGTHS

K1, B = 2.0, 0.75  # BM25's, for a document
GROUP_K1 = 5.0  # and for a session, where a term goes on counting for longer


class Term(NamedTuple):
    text: str
    weight: float  # in the query, times its rarity
    documents: Sequence[int]
    counts: Sequence[int]

    def count_in(self, document: int) -> int:
        at = bisect_left(self.documents, document)
        return self.counts[at] if at < len(self.documents) and self.documents[at] == document else 0


def look_up(index: Snapshot, terms: Mapping[str, float]) -> list[Term]:
    found = []
    for text, weight in terms.items():
        documents, counts = index.postings(text)
        rarity = math.log(1 + (index.count - len(documents) + 0.5) / (len(documents) + 0.5))
        found.append(Term(text, weight * rarity, documents, counts))
    return found


def bm25(index: Snapshot, terms: Iterable[Term]) -> tuple[dict[int, float], dict[int, float]]:
    """The scores of documents and of groups. Each is at most the sum of the terms' weights."""
    total = sum(index.group_lengths.values()) or 1
    norms = [BODY * K1 * (1 - B + B * length * index.count / total) for length in LENGTHS]
    per_length = BODY * GROUP_K1 * B * len(index.group_lengths) / total
    lengths, groups, group_lengths = index.column("length"), index.column("group"), index.group_lengths
    scores: dict[int, float] = {}
    group_scores: dict[int, float] = {}
    for _, weight, documents, counts in terms:
        in_group = [0] * (index.last_group + 1)
        for document, count in zip(documents, counts, strict=True):
            scores[document] = scores.get(document, 0) + weight * count / (count + norms[lengths[document]])
            in_group[groups[document]] += count
        for group, count in enumerate(in_group):
            if count:
                norm = BODY * GROUP_K1 * (1 - B) + per_length * group_lengths[group]
                group_scores[group] = group_scores.get(group, 0) + weight * count / (count + norm)
    return scores, group_scores


def best(index: Snapshot, scores: Mapping[int, float], count: int) -> list[int]:
    """Among equals the newer wins, then the stamp decides: the order never depends on how the index was built."""
    least = heapq.nlargest(count, scores.values())[-1] if len(scores) > count else -math.inf
    leaders = [document for document, score in scores.items() if score >= least]
    times = index.column("time")
    order = sorted(leaders, key=lambda each: (scores[each], times[each]), reverse=True)
    if len({(scores[each], times[each]) for each in leaders}) < len(leaders):
        stamps = index.column("stamp")
        order.sort(key=lambda each: (scores[each], times[each], stamps[each]), reverse=True)
    return order[:count]
