"""Which facts still stand, kept ready in the catalog so that a brief reads one file.

Sessions are taken in runs of about `RUN` facts, and a fact can be retired from its own run or the next. So the work
does not grow with the history, and a rebuilt catalog gives the same answer as one that grew.
"""

from typing import NamedTuple

from cmem.model import DONE, Card, Fact, Session, make_id
from cmem.store.catalog import Catalog
from cmem.store.project import ProjectStore

RUN = 600
_LAST_SESSIONS = 8
_LAST_TURNS = 40


class Standing(NamedTuple):
    facts: list[Fact]  # oldest first
    retired: list[Fact]
    cards: list[Card]
    sessions: list[Session]


def read(project: ProjectStore) -> Standing:
    if not project.exists:
        return Standing([], [], [], [])
    facts, retired, cards, sessions = Catalog(project).read("standing")
    return Standing(
        list(map(Fact._make, facts)),
        list(map(Fact._make, retired)),
        list(map(Card._make, cards)),
        list(map(Session._make, sessions)),
    )


def update(project: ProjectStore, catalog: Catalog) -> None:
    from functools import lru_cache

    from cmem.distil import VERSION, retire

    sessions, counts = catalog.sessions(), catalog.fact_counts()
    runs: list[list[Session]] = [[]]
    size = 0.0
    for session in sessions:
        if size >= RUN:
            runs, size = [*runs, []], 0.0
        if counts[session.id]:
            runs[-1].append(session)
            size += counts[session.id]

    @lru_cache(maxsize=2)
    def facts_in(number: int) -> list[Fact]:
        return [fact for run in runs[number : number + 1] for each in run for fact in catalog.digest(each.id).facts]

    def pair(number: int) -> list[Fact]:
        return sorted(facts_in(number) + facts_in(number + 1), key=lambda fact: fact.time)

    earlier, replaced = project.sealed.read("replaced") or {}, {}
    for number in range(last := max(len(runs) - 1, 1)):
        key = make_id("", str(VERSION), *(each.version for run in runs[number : number + 2] for each in run))
        replaced[key] = earlier[key] if key in earlier else retire.replaced(pair(number))
    project.sealed.write("replaced", replaced, compress=True)

    gone = {fact for chunk in list(replaced.values())[-2:] for fact in chunk}
    turns = {fact.partition(".")[0] for fact in gone}
    standing = Standing([], [], [], _latest(sessions))
    for fact in pair(last - 1):
        if fact.kind != DONE:
            retired = fact.turn in turns and fact.id in gone
            (standing.retired if retired else standing.facts).append(fact._replace(keys=()))
    for session in reversed(standing.sessions):
        if len(standing.cards) < _LAST_TURNS:
            standing.cards.extend(catalog.digest(session.id).cards[-_LAST_TURNS:])
    project.sealed.write("standing", standing)


def _latest(sessions: list[Session]) -> list[Session]:
    """A row of headless runs does not push out the last session that a person had."""
    latest = sessions[-_LAST_SESSIONS:]
    return [*[each for each in sessions if not each.headless][-1:] * all(each.headless for each in latest), *latest]
