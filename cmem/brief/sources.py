"""Gathers what the brief is made of. `layout` composes it."""

import time
from collections.abc import Callable
from pathlib import Path

from cmem.brief.layout import compose
from cmem.catalog import recent
from cmem.catalog.facts import Facts
from cmem.catalog.file_changes import Files
from cmem.catalog.material import Material
from cmem.catalog.tables import Catalog
from cmem.model import CURRENT, DONE, PINNED, Card, Fact, Hit, Note, short
from cmem.render import decay
from cmem.results import Brief, Line
from cmem.settings import brief_budget
from cmem.store import uses
from cmem.store.project import ProjectStore

EMPTY = Brief("", (), {})
_WORKING_TURNS = 8
_MATCHES = 5


def brief(
    project: ProjectStore,
    folder: Path,
    *,
    budget: int | None = None,
    about: str = "",
    cap: int | None = None,
    tools: bool = False,
    compacted: str = "",
    since: float = 0,
) -> Brief:
    """`compacted` names a session whose own summary and last turns are wanted as working memory.

    `since` is for an agent that still has a brief from then: it gets what is newer, and the critical context.
    """
    if not project.home.store.exists():
        return EMPTY
    budget = brief_budget(project.settings) if budget is None else budget
    material = _material(project, about, compacted)
    material = material._replace(files=Files(project, folder), tools=tools, branch=_branch(folder))
    made = compose(material, budget, time.time(), cap)
    if not since:
        return made
    memories: list[Fact | Card | Note] = [*material.facts, *material.cards, *material.notes]
    new = {memory.id for memory in memories if memory.time >= since}
    return _only(made, lambda line: line.id in new or (bool(compacted) and line.layer in ("critical", "working")))


def _only(made: Brief, keep: Callable[[Line], bool]) -> Brief:
    dropped = {line.text for line in made.lines if not keep(line)}
    lines = tuple(line for line in made.lines if line.text not in dropped)
    text = "\n".join(line for line in made.text.split("\n") if line not in dropped)
    return Brief(text, lines, made.overflow) if lines else EMPTY


def _branch(folder: Path) -> str:
    from cmem.git import repository_of

    repository = repository_of(folder)
    return repository.branch() if repository else ""


def _material(project: ProjectStore, about: str, compacted: str) -> Material:
    project.check_injectable()
    latest, statuses = recent.read(project), Facts(project)
    stated = statuses.of_recent(latest)
    facts = [each.fact for each in stated if each.status == CURRENT]
    retired = [each.fact for each in stated if not each.in_force]
    cards = [card for card in latest.cards if card.id not in statuses.promoted]
    counts = uses.read(project)
    memories: list[tuple[str, str]] = [(card.id, card.session) for card in cards] if counts else []
    memories += [(fact.turn, fact.session) for fact in facts] if counts else []
    return Material(
        project=project.name,
        facts=facts,
        retired=retired,
        pinned=[each.fact for each in stated if each.status == PINNED],
        notes=project.notes(),
        cards=cards,
        recent_turns=project.settings["recent_turns"],
        sessions=latest.sessions,
        matches=_matches(project, about, {short(fact.turn) for fact in retired}),
        uses={turn: counts[short(turn)] + counts[short(session)] for turn, session in memories},
        thresholds=decay.thresholds_in(project.settings),
        working=_working(project, compacted, facts),
        terms=latest.terms,
    )


def _matches(project: ProjectStore, about: str, outdated: set[str]) -> list[Hit]:
    if not about.strip() or not project.exists:
        return []
    from cmem.search.hits import search

    hits = search([project], about, limit=3 * _MATCHES)
    return [hit for hit in hits if hit.kind != "summary" and hit.id not in outdated][:_MATCHES]


def _working(project: ProjectStore, session: str, facts: list[Fact]) -> list[Fact | Card]:
    if not session or session not in Catalog(project).digest_names():
        return []
    own = (fact for fact in facts if fact.session == session and fact.kind != DONE)
    return [*own, *Catalog(project).digest(session).cards[-_WORKING_TURNS:]]
