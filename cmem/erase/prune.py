"""Deleting old sessions, and tidying up."""

import time
from contextlib import suppress
from functools import partial

from cmem import disk
from cmem.catalog.refresh import refresh, retry_if_damaged
from cmem.catalog.tables import Catalog
from cmem.erase import forget
from cmem.model import DAY, DONE, KEPT, Fact, Session, Summary
from cmem.search import maintenance
from cmem.state import runs
from cmem.store import tombstones, verdicts
from cmem.store.home import Home
from cmem.store.project import ProjectStore
from cmem.times import parse_age

_STALE = 90 * DAY  # the age at which a bookmark in state/ is dropped; its transcript is then read from the start
_FEWEST_KEPT = 20  # facts of a session, if it has as many
_MERGING = 60


def expired(project: ProjectStore, age: float | None, keep_summaries: bool) -> list[Session]:
    """The sessions whose last turn is past `age`, else past the project's `retention`."""
    if age is None and project.settings["retention"]:
        age = parse_age(project.settings["retention"])
    if age is None:
        return []
    live = {session for run in runs.all_open(project.home) if run.kind == runs.WRAPPED for session in run.sessions}
    old = (each for each in Catalog(project).sessions() if each.ended < time.time() - age and each.id not in live)
    return [session for session in old if session.turns or not keep_summaries]


def prune(home: Home, plans: list[tuple[ProjectStore, list[Session]]], keep_summaries: bool) -> None:
    with forget.erasing(home) as changed:
        for project, sessions in plans:
            if sessions and (ids := retry_if_damaged(partial(_give_up, project, sessions, keep_summaries))):
                forget.bury(project, tombstones.make(tombstones.PRUNE, ids, project=project.id))
                changed.append(project)
    for project, _ in plans:
        maintenance.tidy(project, time.monotonic() + _MERGING)
    _drop_stale_state(home)


def _give_up(project: ProjectStore, sessions: list[Session], keep_summaries: bool) -> set[str]:
    """The ids to delete. The summaries to keep are safe in the store before those are."""
    refresh(project)
    catalog, ids = Catalog(project), set[str]()
    # A turn that has replaced a fact, or that the user has judged, keeps all its facts, so that neither is undone.
    binding = {*catalog.replaced().values(), *(verdict.fact.turn for verdict in verdicts.read(project).facts)}
    versions = {session.id: session.version for session in catalog.sessions()}
    # Skip a session that was resumed or deleted while the user was being asked.
    for session in (each for each in sessions if versions.get(each.id) == each.version):
        digest = catalog.digest(session.id)
        gone = set(digest.ids()) - set(digest.lent)
        if keep_summaries:
            facts = _worth_keeping(digest.facts, session.turns, binding)
            turns = tuple(dict.fromkeys([*(fact.turn for fact in facts), *digest.own()[-1:]]))
            summary = Summary(session.id, session.topic, facts, turns, {}, KEPT)
            summary = summary._replace(sources=tuple(digest.sources()))
            gone.discard(forget.keep_summary(project, digest, summary))
        ids |= gone
    return ids


def _worth_keeping(facts: list[Fact], turns: int, binding: set[str]) -> tuple[Fact, ...]:
    """A model's facts, and the weightiest quotations: with all of those, a long session would hardly shrink."""
    quoted = sorted((fact for fact in facts if fact.kind != DONE), key=lambda fact: -fact.weight)
    best = set(quoted[: max(_FEWEST_KEPT, turns // 2)])
    return tuple(fact for fact in facts if fact.compared or fact.turn in binding or fact in best)


def _drop_stale_state(home: Home) -> None:
    state = home.folders.state
    marks = [state / top / name for top in ("transcripts", "injected", "due") for name in disk.names_in(state / top)]
    unfinished = [path for top in ("", "*/") for path in state.glob(f"{top}.*{disk.PARTIAL}")]
    for paths, age in ((marks, _STALE), (unfinished, DAY)):
        for path in paths:
            with suppress(OSError):
                if path.stat().st_mtime < time.time() - age:
                    path.unlink()
