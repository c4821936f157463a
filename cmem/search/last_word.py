"""What has become of the turns that a search found, and the turn that replaced one put above it."""

from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

from cmem.catalog.facts import Facts
from cmem.model import short
from cmem.search import corpus
from cmem.search.corpus import Corpus
from cmem.search.document import tag_term, terms_in
from cmem.search.index import Snapshot
from cmem.search.ranker import Ranking

_PROPOSED = 0.8  # the share of a fact's terms that the reply before must have, to have proposed it
_ABOUT = 0.5  # of the query's terms in a turn's title or best fact, the share that a replaced fact must have


class Ended(NamedTuple):
    text: str  # of a fact
    by: str  # the short id of the turn that replaced it; empty if the user retired it


class LastWord:
    def __init__(self, index: Snapshot, reader: Corpus, facts: Facts) -> None:
        self._index, self._reader, self._facts = index, reader, facts
        self.ended = cache(self._ended)

    def _ended(self, document: int) -> list[Ended]:
        """A turn's facts that no longer stand. An accepted proposal is a fact of the next turn, and counts for both."""
        found = self._own(document)
        for later in (each for after in self._next(document) for each in self._own(after)):
            terms, reply = terms_in(later.text), terms_in("".join(self._reader.texts(document)[1:2]))
            if len(terms & reply) >= _PROPOSED * len(terms) > 0:
                found.append(later)
        return found

    def _own(self, document: int) -> list[Ended]:
        identifier, stored = self._reader.stored(document)
        if stored.kind != "turn":
            return []
        ended = self._facts.ended(identifier, stored.session or "", self._index.column("time")[document])
        return [Ended(stored.facts.get(fact.partition(".")[2], ""), short(by)) for fact, by in ended.items()]

    def _next(self, document: int) -> Iterator[int]:
        positions = self._index.column("position")
        wanted = positions[document] + 1
        for start, end in self._index.group_runs[self._index.column("group")[document]] if wanted > 1 else ():
            yield from (
                each for each in range(start, end) if positions[each] == wanted and each not in self._index.deleted
            )

    def first(self, found: Ranking, allowed: Collection[int] | None, limit: int) -> list[tuple[int, float]]:
        """The ranking with each replacement above what it replaced, even if it has no word of the query.

        A turn that was asked for by its title stays above its replacement.
        """
        placed: dict[int, float] = {}
        for document, score in found.scores:
            if len(placed) >= limit:
                break
            chain = [document]
            for each in chain:  # grows, as a replacement may have been replaced
                chain += (new for new in self._replacements(each, found.weights) if new not in chain)
            for each in [document] * (document in found.titled) + chain[::-1]:
                if each == document or allowed is None or each in allowed:
                    placed.setdefault(each, score)
        return list(placed.items())[:limit]

    def _replacements(self, document: int, query: Collection[str]) -> list[int]:
        """Only of facts that the query is about: a long turn may have settled other things too."""

        def share(text: str) -> int:
            return len(terms_in(text).intersection(query))

        if not (ended := [each for each in self.ended(document) if each.by]):
            return []
        stored = self._reader.stored(document)[1]
        least = _ABOUT * max(map(share, (stored.title, *stored.facts.values())))
        turns = sorted({each.by for each in ended if share(each.text) >= least})
        return [new for turn in turns for new in self._index.postings(tag_term(corpus.id_tag(turn)))[0]]
