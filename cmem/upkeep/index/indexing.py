"""Keeps a project's search index in step with its catalog and notes."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from cmem import disk
from cmem.model import Fact, Json, Note, Progress, Session
from cmem.search.document import Entry, fingerprint
from cmem.search.index import Snapshot, let_go, open_index
from cmem.search.sealed import Damaged
from cmem.store.catalog import CacheDamaged, Catalog, Digest
from cmem.store.project import ProjectStore
from cmem.upkeep.catalog.refresh import Overview, last_overview, mending, refresh
from cmem.upkeep.catalog.watch import Watch
from cmem.upkeep.index import documents

if TYPE_CHECKING:
    from cmem.search.writing import Writer

WAIT = 1800  # another process may be building a large index
QUICK = 150  # turns that may be indexed while a prompt waits
UNTIDY = 8  # segments
_RETRIES = 3
_T = TypeVar("_T")


def folder(project: ProjectStore) -> Path:
    return project.cache / "index"


def lock(project: ProjectStore, timeout: float = WAIT) -> AbstractContextManager[None]:
    return project.lock("index", timeout)


def as_it_is(project: ProjectStore) -> Snapshot:
    return open_index(folder(project), project.cache_key)


def update(project: ProjectStore, progress: Progress | None = None) -> None:
    """Index what is new, and no more. Never merges."""
    use(project, lambda index: None, progress)


def use(
    project: ProjectStore,
    work: Callable[[Snapshot], _T],
    progress: Progress | None = None,
    watch: Watch | None = None,
) -> _T | None:
    """Run `work` on the updated index, which is rebuilt if it proves damaged. None if there is nothing to index."""

    def attempt() -> _T | None:
        overview, notes = (watch.refresh if watch else refresh)(project, progress), project.notes()
        if not (project.exists or notes):
            return None
        index = as_it_is(project)
        if not _is_current(project, index, overview, notes):
            with lock(project):
                # Whoever held the lock may have been forgetting something.
                if overview != last_overview(project) or overview.tombstones != project.reread_tombstones().version:
                    overview = refresh(project, progress)
                index = _write(project, overview, project.notes(), progress)
        return work(index)

    for _ in range(_RETRIES):  # a merge may have taken a segment from under this reader
        with suppress(Damaged):
            return mending(attempt)
        let_go(folder(project), project.cache_key)
    with lock(project):
        with suppress(Damaged):
            return mending(attempt)
        let_go(folder(project), project.cache_key)
        disk.remove(folder(project))
        return mending(attempt)


def without_waiting(project: ProjectStore) -> Snapshot:
    """The index, with whatever the catalog already has if that is little and nobody else is writing."""
    index, overview, notes = as_it_is(project), last_overview(project), project.notes()
    if not project.exists:  # there may be global notes
        overview = Overview(tombstones=project.tombstones.version)
    if overview and overview.tombstones == project.tombstones.version:
        with suppress(disk.Busy, CacheDamaged, OSError):
            if not _is_current(project, index, overview, notes):
                with lock(project, 0):
                    return _write(project, overview, notes, None, QUICK)
    return index


def _basis(project: ProjectStore, overview: Overview, notes: Sequence[Note]) -> Json:
    return {"sessions": overview.version, "notes": fingerprint(notes), "tombstones": project.tombstones.version}


def _is_current(project: ProjectStore, index: Snapshot, overview: Overview, notes: Sequence[Note]) -> bool:
    return _basis(project, overview, notes).items() <= index.manifest.state.items()


def _write(
    project: ProjectStore, overview: Overview, notes: Sequence[Note], progress: Progress | None, most: float = math.inf
) -> Snapshot:
    from cmem.search.writing import Writer
    from cmem.upkeep import due

    index = as_it_is(project)
    if _is_current(project, index, overview, notes):
        return index
    catalog = Catalog(project)
    sessions = catalog.sessions() if overview.sessions else []
    changed = [session for session in sessions if index.version(session.id) != session.version]
    edited = [note for note in notes if index.version(note.id) != str(fingerprint(note))]
    if sum(session.turns + 1 for session in changed) + len(edited) > most:
        due.note_project(project)
        return index
    writer = Writer(index)
    for name in index.manifest.groups.keys() - {session.id for session in sessions} - {note.id for note in notes}:
        writer.drop(name)
    for note in edited:
        writer.put(note.id, str(fingerprint(note)), [Entry.of(documents.of_note(note))])
    complete = _put_sessions(project, catalog, writer, changed, progress)
    state = _basis(project, overview, notes)
    writer.commit(state if complete else state | {"sessions": None})
    index = as_it_is(project)
    if project.exists and (index.manifest.owes_erasing or len(index.manifest.segments) > UNTIDY):
        due.note_project(project)
    return index


def _put_sessions(
    project: ProjectStore, catalog: Catalog, writer: "Writer", sessions: Sequence[Session], progress: Progress | None
) -> bool:
    """False if a turn could not be read, as when its file is being rewritten. The next update tries it again."""
    done, total, complete = 0, sum(session.turns for session in sessions), True
    for session in sessions:
        digest = catalog.digest(session.id)
        complete &= writer.put(session.id, digest.session.version, _entries(project, digest))
        done += session.turns
        if progress and total:
            progress("indexing", done, total)
    return complete


def _entries(project: ProjectStore, digest: Digest) -> Iterator[Entry]:
    session, cards, facts = digest.session, digest.cards, documents.shown(digest.facts)
    by_turn: dict[str, list[Fact]] = {}
    for fact in facts:
        by_turn.setdefault(fact.turn, []).append(fact)
    for card in cards:
        own = by_turn.get(card.id, [])
        stamp = fingerprint((*card, session.source, *((fact.kind, fact.text) for fact in own)))
        yield Entry(card.id, stamp, partial(documents.of_turn, project, stamp, card, session.source, own))
    yield Entry.of(documents.of_summary(session, facts, {card.id for card in cards}))


def tidy(project: ProjectStore, deadline: float) -> None:
    """Erase what deletions have left, and merge, until `time.monotonic()` passes the deadline."""
    from cmem.search import writing

    def work(index: Snapshot) -> None:
        index.verify()
        if index.manifest.owes_erasing:
            _purge(project, deadline)
        writing.merge_small(index.folder, index.key, partial(lock, project), deadline)
        _tidy_vectors(project)

    with suppress(TimeoutError):
        use(project, work)


def erase(project: ProjectStore) -> None:
    """Update, and leave on disk no word or vector of any deleted document."""
    use(project, lambda index: _purge(project, math.inf))


def _purge(project: ProjectStore, deadline: float) -> None:
    from cmem.search import writing

    writing.purge(folder(project), project.cache_key, partial(lock, project), deadline, lambda: _tidy_vectors(project))


def _tidy_vectors(project: ProjectStore) -> None:
    from cmem.upkeep.index import embedding

    with lock(project):
        embedding.tidy(project)


def check(project: ProjectStore) -> list[str]:
    """How the index differs from the catalog and the notes. Changes nothing."""
    from cmem.search.writing import held

    overview, notes = last_overview(project), project.notes()
    if not overview or not folder(project).exists():
        return []
    let_go(folder(project), project.cache_key)
    index, catalog = as_it_is(project), Catalog(project)
    try:
        if not index.manifest.state and not index.manifest.segments:
            raise Damaged
        index.verify()
        sessions = catalog.sessions()
        wanted = {note.id: (str(fingerprint(note)), {documents.of_note(note).stamp}) for note in notes}
        for session in sessions:
            wanted[session.id] = session.version, {each.stamp for each in _entries(project, catalog.digest(session.id))}
        # A group that has merely changed since is no fault: the next search brings it in.
        current = _is_current(project, index, overview, notes)
        due = {name: stamps for name, (version, stamps) in wanted.items() if current or index.version(name) == version}
        pairs = [(stamps, held(index, name).keys()) for name, stamps in due.items()]
        pairs += [(set(), held(index, name).keys()) for name in index.manifest.groups if current and name not in wanted]
    except Damaged as error:
        return [error.message]
    missing, extra = sum(len(stamps - has) for stamps, has in pairs), sum(len(has - stamps) for stamps, has in pairs)
    lines = (
        (missing, f"the search index lacks {missing} of the catalog's memories"),
        (extra, f"the search index holds {extra} that the catalog does not"),
        (index.manifest.owes_erasing, "the search index still holds the words of deleted memories"),
    )
    return [line for wrong, line in lines if wrong]
