"""What a brief is composed from, and which of its facts matter most."""

from collections import Counter
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from cmem.model import DAY, Card, Fact, Hit, Note, Session
from cmem.recall.ageing import THRESHOLDS
from cmem.text import terms


class Terms(dict[str, list[str]]):
    """Each text's terms, worked out on first use."""

    def __missing__(self, text: str) -> list[str]:
        self[text] = terms(text)
        return self[text]


class Material(NamedTuple):
    project: str = ""
    facts: Sequence[Fact] = ()  # those in force, oldest first
    pinned: Sequence[Fact] = ()
    notes: Sequence[Note] = ()
    cards: Sequence[Card] = ()  # the last turns
    recent_turns: int = 5
    sessions: Sequence[Session] = ()  # the latest few
    matches: Sequence[Hit] = ()  # for --about, best first
    uses: Mapping[str, int] = MappingProxyType({})  # by turn id
    branch: str = ""
    files: Mapping[str, str | float] = MappingProxyType({})  # a path to "deleted" or the time of its last commit
    thresholds: Sequence[float] = THRESHOLDS
    tools: bool = False  # whether the agent has the MCP tools
    working: Sequence[Fact | Card] = ()  # after compaction: this session's own facts and last turns
    retired: Sequence[Fact] = ()  # their turns' titles and their sessions' topics would repeat them, so are left out
    terms: Mapping[str, list[str]] = MappingProxyType({})  # any that are known already, from `terms_needed`
    tellings: Mapping[str, int] = MappingProxyType({})  # a repeated fact's text, to a number that its repeats share


# How much each kind is worth, and the effective age in days at which that has halved.
_WORTH = {"next": (1.0, 4), "blocker": (1.2, 20), "preference": (1.2, 90), "decision": (1, 40), "rejected": (1, 40)}
_OVERTAKEN = 5  # sessions on its branch, after which a plan is no longer taken to be the next thing
_REMARKS = 12  # how many are offered
_COMPARED = 60  # how many of the latest facts are searched for sequels
_RARE = 4  # a term is rare if no more of those hold it
_OPENING = 6  # the subject is usually among this many first terms of a speaker
SURE = 0.9  # a fact of less weight is a remark: it is offered for as long as its turn would be in full or summarised


class Present(NamedTuple):
    """Where a project was left. This does not decay, however long ago it was."""

    time: float
    session: str

    @classmethod
    def of(cls, material: Material) -> "Present":
        marks = [(not each.headless, each.ended, each.id) for each in material.sessions]
        marks += [(not fact.headless, fact.time, fact.session) for fact in material.facts]
        marks = marks or [(True, card.time, card.session) for card in material.cards]
        return cls(*max(marks, default=(True, 0.0, ""))[1:])

    def holds(self, session: str, time: float, thresholds: Sequence[float]) -> bool:
        return session == self.session or self.time - time < thresholds[0] * DAY


def ranked(material: Material, present: Present, now: float) -> list[Fact]:
    """The facts that are still offered, most important first."""
    thresholds, uses, branch = material.thresholds, material.uses, material.branch
    scored = []
    for order, fact in enumerate(material.facts):
        if fact.kind not in _WORTH:
            continue
        days = DAY * (1 + 0.2 * uses.get(fact.turn, 0))
        limit = thresholds[-1] if fact.weight >= SURE else thresholds[1]
        if now - fact.time >= limit * days and not present.holds(fact.session, fact.time, thresholds):
            continue
        worth, half = _WORTH[fact.kind]
        score = worth * fact.weight / (1 + max(present.time - fact.time, 0) // DAY * DAY / days / half)
        if fact.headless:
            score /= 2
        if branch and fact.branch == branch:
            score *= 1.1
        scored.append((-score, -order, fact))
    scored.sort()
    # A budget is a limit and not a target: a doubtful fact is worth its tokens only while it is news.
    latest = {session.id for session in material.sessions} | {present.session}
    news = [fact for _, _, fact in scored if fact.weight >= 1 or fact.session in latest]
    remarks = sorted((fact for fact in news if fact.weight < SURE), key=lambda fact: -fact.weight)
    return [fact for fact in news if fact.weight >= SURE] + remarks[:_REMARKS]


def terms_needed(material: Material) -> Terms:
    """For the catalog to keep: finding terms in a cold process is a third of the work of composing."""
    known = Terms()
    sequels(material, known)
    echoing(material, known)
    return known


def echoing(material: Material, known: Terms) -> set[str]:
    """The sessions whose topic may repeat a retired fact."""
    topics = {session.id: session.topic for session in material.sessions}
    own = (fact for fact in material.retired if fact.session in topics)
    return {fact.session for fact in own if not set(known[fact.text]).isdisjoint(known[topics[fact.session]])}


def sequels(material: Material, known: Terms) -> dict[str, Fact]:
    """The id of a decision or a remark, to the one from a later session that shares the most rare terms with it.

    Words alone cannot tell whether it replaces the first or adds to it, so the first is never shown without it.
    """
    # A remark's kind is a guess.
    facts = [fact for fact in material.facts[-_COMPARED:] if fact.kind == "decision" or fact.weight < SURE]
    if len({fact.session for fact in facts}) < 2:
        return {}
    sides = [[known[side] for side in fact.text.split(" → ")] for fact in facts]
    held = [{term for side in each for term in side if not term.isdigit()} for each in sides]
    openings = [{term for side in each for term in side[:_OPENING]} for each in sides]
    counts = Counter(term for each in held for term in each)
    rare = [{term for term in each if 1 < counts[term] <= _RARE} for each in held]
    found = {}
    for at, old in enumerate(facts):
        best = 2.0  # two terms, or one that both open with
        for later, new in enumerate(facts[at + 1 :], at + 1):
            if new.session != old.session and (shared := rare[at] & rare[later]):
                # A Chinese term is a pair of characters, and overlaps its neighbours.
                overlap = sum(0.6 if term >= "\u3040" else 1 for term in shared)
                overlap += 0.5 * (bool(shared & openings[at]) + bool(shared & openings[later]))
                if overlap >= best:
                    best, found[old.id] = overlap, new
    return found


def next_steps(material: Material, facts: Sequence[Fact]) -> list[Fact]:
    """The latest plan: a person's before a headless run's, and this branch's before another's."""
    offered = {id(fact) for fact in facts if fact.kind == "next"}
    steps = [fact for fact in material.facts if id(fact) in offered]
    branch = material.branch
    if not steps:
        return []
    last = max(
        steps,
        key=lambda fact: (
            not fact.headless,
            bool(branch) and fact.branch == branch,
            fact.weight >= SURE,
            fact.time,
        ),
    )
    since = {
        each.id
        for each in material.sessions
        if each.started > last.time and each.branch == last.branch and not each.headless
    }
    if len(since) >= _OVERTAKEN:
        return []
    plan = [fact for fact in steps if (fact.session, fact.branch) == (last.session, last.branch)]
    return sorted(plan, key=lambda fact: -fact.time)  # a turn's steps stay in order
