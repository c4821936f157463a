"""Deleting old sessions, and tidying up."""

import time
from contextlib import suppress
from typing import NamedTuple

from cmem import disk
from cmem.model import KEPT, Session, Summary
from cmem.store import tombstones
from cmem.store.catalog import Catalog
from cmem.store.home import Home
from cmem.store.project import ProjectStore
from cmem.times import DAY, parse_age
from cmem.upkeep import forget, indexing, runs
from cmem.upkeep.refresh import refresh

_STALE = 90 * DAY  # after which a bookmark in state/ is dropped; its transcript is then read from the start
_MERGING = 60


class Doomed(NamedTuple):
    project: ProjectStore
    sessions: list[Session]


def doomed(project: ProjectStore, age: float | None, keep_summaries: bool) -> Doomed:
    """The sessions whose last turn is past `age`, else past the project's `retention`."""
    if age is None and project.settings["retention"]:
        age = parse_age(project.settings["retention"])
    if age is None:
        return Doomed(project, [])
    refresh(project)
    live = {session for run in runs.all_open(project.home) if run.kind == runs.WRAPPED for session in run.sessions}
    old = (each for each in Catalog(project).sessions() if each.ended < time.time() - age and each.id not in live)
    return Doomed(project, [session for session in old if session.turns or not keep_summaries])


def prune(home: Home, plans: list[Doomed], keep_summaries: bool) -> None:
    for project, sessions in plans:
        catalog, ids = Catalog(project), set[str]()
        for session in sessions:
            digest = catalog.digest(session.id)
            if digest.session.version != session.version:  # it was resumed while the user was being asked
                continue
            gone = set(digest.ids()) - set(digest.lent)
            if keep_summaries:
                turns = tuple(dict.fromkeys([*(fact.turn for fact in digest.facts), *digest.own()[-1:]]))
                summary = Summary(session.id, session.topic, tuple(digest.facts), turns, {}, KEPT)
                gone.discard(forget.keep_summary(project, digest, summary))
            ids |= gone
        if ids:
            forget.bury(project, tombstones.make(tombstones.PRUNE, ids, project=project.id))
    forget.erase(home, (project for project, sessions in plans if sessions))
    for project, _ in plans:
        indexing.tidy(project, time.monotonic() + _MERGING)
    _drop_stale_state(home)


def _drop_stale_state(home: Home) -> None:
    for folder in ("transcripts", "injected", "due"):
        for name in disk.names_in(home.folders.state / folder):
            with suppress(OSError):
                if (path := home.folders.state / folder / name).stat().st_mtime < time.time() - _STALE:
                    path.unlink()
