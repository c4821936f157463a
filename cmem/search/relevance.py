"""Which documents are worth adding to a prompt that did not ask for them. Most prompts get none."""

from collections.abc import Callable

from cmem.search.index import Snapshot
from cmem.search.query import Query, parse
from cmem.search.ranking import Ranking, Texts


def subject(prompt: str) -> Query:
    return parse(prompt)


def relevant(index: Snapshot, query: Query, texts: Texts, wanted: Callable[[int], bool], limit: int) -> Ranking:
    return Ranking([], {})
