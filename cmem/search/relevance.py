"""Which documents are worth adding to a prompt that did not ask for them. Most prompts get none.

Each term of the prompt weighs up to 1, by its rarity. A document passes the floor if the terms that it shares weigh
enough, and "enough" grows with the whole prompt's weight, though more slowly: a long prompt shares a few words with
anything, yet is seldom about one thing only.
"""

import math
from collections.abc import Callable
from functools import cache

from cmem.search import bm25, ranker
from cmem.search.bm25 import Term
from cmem.search.index import Snapshot
from cmem.search.query import Query, parse
from cmem.search.ranker import Ranking, Texts
from cmem.search.segment import LENGTHS
from cmem.text import is_wide, terms

FLOOR = 0.08
CROWD = 0.17  # is added to the floor for each tenfold of documents, as one of many may match by chance
MOST_CROWDED = 10_000
POWER = 0.85
TOGETHER = 0.5  # what a term gains by standing next to another
USUAL_LENGTH = 150  # a longer document shares more terms with a prompt by chance
LENGTH_POWER = 0.3
BEHIND = 0.6  # a later hit needs this share of the first one's score
PRIOR = 30  # documents imagined beside the real ones, so that a word is not common for being in two turns of three
PAIR = 0.5  # pairs of Chinese characters overlap, so a word gives about two
STRADDLE = 0.3  # a pair that is nowhere is most likely the end of one word and the start of the next
CHORE = 0.2
CANDIDATES = 200
READ = 8

# Words that are said to an agent whatever the subject.
_CHORES = """
    yes yeah yep ok okay sure fine good great nice perfect cool thanks thank hi hello hey go ahead continue proceed next
    stop wait retry undo try run rerun test build lint fix commit push pull merge rebase branch pr review check look see
    show explain tell make use add remove delete update change create write read open start finish keep get put take
    need want think know like help now still thing something everything anything one way work fail pass error issue
    problem bug code file line function sound right wrong lgtm more new last first same here back sorry
    sim certo beleza valeu obrigado obrigada pode continua continuar segue roda rodar teste testes testar corrige
    corrigir faz faca fazer agora novo arquivo codigo erro
    好的 可以 继续 谢谢 运行 测试 提交 修复 代码 文件 看看 再试 试试 帮我
    现在 问题 没问题 不对 运行测试 跑一下测试 提交代码 继续吧
"""


@cache
def _chores() -> frozenset[str]:
    return frozenset(terms(_CHORES))


def subject(prompt: str) -> Query:
    """The prompt's whole words, each with its weight; none if the prompt names no subject."""
    query, chores = parse(prompt), _chores()
    whole = [term for term, weight in query.terms.items() if weight == 1 and len(term) > 1 and term[0] != "\1"]
    if all(term in chores or term.isdecimal() for term in whole):
        whole = []
    return Query(query.text, {term: CHORE if term in chores else 1 for term in whole})


def relevant(index: Snapshot, query: Query, texts: Texts, wanted: Callable[[int], bool], limit: int) -> Ranking:
    found = [_weighed(index, text, weight) for text, weight in query.terms.items()]
    weights = {term.text: term.weight for term in found}
    floor = (FLOOR + CROWD * math.log10(min(index.count + PRIOR, MOST_CROWDED))) * sum(weights.values()) ** POWER
    own, marked = bm25.bm25(index, found), ranker.marking(texts, found)
    leaders = {each: own[each] for each in bm25.best(index, own, CANDIDATES)}
    evidence: dict[int, float] = {}
    for document in ranker.without_repeats(index, leaders, found):
        shared = sum(term.weight for term in found if term.count_in(document))
        discount = max(1, LENGTHS[index.column("length")[document]] / USUAL_LENGTH) ** -LENGTH_POWER
        if shared * (discount + TOGETHER) >= floor and wanted(document) and texts(document):
            together = sum(weights[term] * near for term, near in marked(document).closeness().items())
            evidence[document] = shared * discount + TOGETHER * together
            if len(evidence) == READ:
                break
    least = max(floor, BEHIND * max(evidence.values(), default=0))
    passed = {each: own[each] * amount / floor for each, amount in evidence.items() if amount >= least}
    return Ranking([(each, passed[each]) for each in bm25.best(index, passed, limit)], weights, marked)


def _weighed(index: Snapshot, text: str, weight: float) -> Term:
    documents, counts = index.postings(text)
    total = index.count + PRIOR
    if is_wide(text):
        weight *= PAIR if documents else PAIR * STRADDLE
    return Term(text, weight * math.log(total / max(len(documents), 1)) / math.log(total), documents, counts)
