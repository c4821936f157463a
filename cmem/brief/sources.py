"""Gathers what the brief is made of. `recall/` composes it."""

import math
import time
from pathlib import Path

from cmem import disk
from cmem.brief.layout import Brief, compose
from cmem.catalog import handoffs, recent
from cmem.catalog.file_changes import Files
from cmem.catalog.material import Material
from cmem.catalog.memories import Reader
from cmem.catalog.refresh import last_overview, refresh, retry_if_damaged
from cmem.catalog.tables import Catalog
from cmem.model import DONE, Card, Fact, Handoff, Hit, short
from cmem.render import decay
from cmem.store import uses, verdicts
from cmem.store.project import ProjectStore

EMPTY = Brief("", (), {})
_WORKING_TURNS = 8
_MATCHES = 5


def budget_of(project: ProjectStore) -> int:
    return int(min(project.settings["budget"], project.settings["session_budget"]))


def brief(
    project: ProjectStore,
    folder: Path,
    *,
    budget: int | None = None,
    about: str = "",
    cap: int | None = None,
    tools: bool = False,
    compacted: str = "",
    chosen: str = "",
    since: float = 0,
    deadline: float = math.inf,
) -> Brief:
    """`compacted` names a session whose own summary and last turns are wanted as working memory.

    `chosen` names the session to hand over, in place of the last.

    `since` is for an agent that still has a brief from then: it gets what is newer, and the critical context.
    """
    if not project.home.store.exists():
        return EMPTY
    budget = budget_of(project) if budget is None else budget

    def gathered() -> Material:
        material = _material(project, about, compacted, deadline)
        material = material._replace(files=Files(project, folder), tools=tools, branch=_branch(folder))
        return _with_handoff(project, material, compacted, chosen)

    return compose(retry_if_damaged(gathered)._replace(since=since), budget, time.time(), cap)


def _with_handoff(project: ProjectStore, material: Material, compacted: str, chosen: str) -> Material:
    def standing(handoff: Handoff) -> Handoff:
        ended = material.retired
        if handoff.session not in {each.id for each in material.sessions}:  # its facts may be too old to be at hand
            ended = [each.fact for each in Reader(project, Path("/")).facts(handoff.session) if not each.in_force]
        return handoffs.as_it_stands(handoff, ended, material.files)

    lead, others, is_latest, closed = handoffs.choose(project, material.branch)
    material = material._replace(closed=closed)
    catalog, session = Catalog(project), compacted or chosen
    if session and project.exists and session in catalog.digest_names():
        handoff = standing(catalog.digest(session).handoff)
        if compacted:
            return material._replace(handoff=handoff._replace(cut=""), handoff_title="This session", compacted=True)
        return material._replace(handoff=handoff, handoff_title="Session to continue")
    return material._replace(
        handoff=standing(lead) if lead else None,
        handoff_title="Last session" if is_latest else "Last session on this branch",
        other_work=list(map(standing, others[:2])),
        compacted=bool(compacted),
    )


def notices(project: ProjectStore) -> list[str]:
    """What the user should hear as a session starts."""
    if project.settings["summary.provider"] == "local":
        return []
    from cmem.summarise import calls as model_calls

    return model_calls.problems(project.home)[:1]


def _branch(folder: Path) -> str:
    from cmem.git import repository_of

    repository = repository_of(folder)
    return repository.branch() if repository else ""


def _material(project: ProjectStore, about: str, compacted: str, deadline: float) -> Material:
    try:
        refresh(project, deadline=deadline)
    except (disk.Busy, OSError):  # the catalog as it stands will do, unless something has been forgotten since
        if not (overview := last_overview(project)) or overview.tombstones != project.tombstones.version:
            raise
    project.check_injectable()
    facts, retired, cards, sessions, terms, tellings = recent.read(project)
    by_hand = verdicts.read(project)
    in_rules = by_hand.promoted()
    judged = {fact.turn for _, fact in by_hand.facts.values()}

    def by_verdict(*wanted: str) -> list[Fact]:
        return sorted((fact for verdict, fact in by_hand.facts.values() if verdict in wanted), key=lambda f: f.time)

    def unjudged(fact: Fact) -> bool:
        return fact.turn not in judged or fact.id not in by_hand.facts

    retired = [
        *filter(unjudged, retired),
        *(fact for fact in facts if verdicts.in_rule(fact, in_rules)),
        *by_verdict(verdicts.RETIRED),
    ]
    facts = [fact for fact in facts if unjudged(fact) and not verdicts.in_rule(fact, in_rules)]
    facts = sorted(facts + by_verdict(verdicts.CURRENT), key=lambda fact: fact.time)
    cards = [card for card in cards if card.id not in in_rules]
    counts = uses.read(project)
    memories: list[tuple[str, str]] = [(card.id, card.session) for card in cards] if counts else []
    memories += [(fact.turn, fact.session) for fact in facts] if counts else []
    return Material(
        project=project.name,
        facts=facts,
        retired=retired,
        pinned=by_verdict(verdicts.PINNED),
        notes=project.notes(),
        cards=cards,
        recent_turns=project.settings["recent_turns"],
        sessions=sessions,
        matches=_matches(project, about, {short(fact.turn) for fact in retired}),
        uses={turn: counts[short(turn)] + counts[short(session)] for turn, session in memories},
        thresholds=decay.thresholds_in(project.settings),
        working=_working(project, compacted, facts),
        terms=terms,
        tellings=tellings,
    )


def _matches(project: ProjectStore, about: str, outdated: set[str]) -> list[Hit]:
    if not about.strip() or not project.exists:
        return []
    from cmem.search import hits as search_hits

    hits = search_hits.search([project], about, limit=3 * _MATCHES)
    return [hit for hit in hits if hit.kind != "summary" and hit.id not in outdated][:_MATCHES]


def _working(project: ProjectStore, session: str, facts: list[Fact]) -> list[Fact | Card]:
    if not session or session not in Catalog(project).digest_names():
        return []
    own = (fact for fact in facts if fact.session == session and fact.kind != DONE)
    return [*own, *Catalog(project).digest(session).cards[-_WORKING_TURNS:]]
