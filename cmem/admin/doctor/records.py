"""`doctor`'s checks of the records, the catalog and the index. Without `deep`, only what the catalog has not seen."""

from collections.abc import Iterator

from cmem import disk
from cmem.catalog.refresh import is_current, last_overview
from cmem.catalog.tables import CacheDamaged, Catalog
from cmem.erase import forget
from cmem.errors import CmemError
from cmem.reports import NOTE, OK, PROBLEM, Finding
from cmem.search import maintenance, update
from cmem.store import sessions
from cmem.store.files import GLOBAL, Store
from cmem.store.home import Home
from cmem.store.project import ProjectStore
from cmem.store.scan import Fault, Scan, authenticate, describe, faults_in
from cmem.text import count

_REINDEX = "cmem reindex"
_NEWEST_FILES = 3


def last_turn(project: ProjectStore) -> float:
    """The last turn's time. The newest files are read too, as the catalog may not have seen them."""
    if not project.exists:
        return 0
    listing = project.listing("sessions")
    newest = {name: listing[name] for name in sorted(listing, key=lambda name: listing[name][1])[-_NEWEST_FILES:]}
    times = [record.body["time"] for record in project.records(newest) if record.kind == "turn"]
    if is_current(project) and Catalog(project).rows("about"):
        times += (session.ended for session in Catalog(project).sessions() if session.turns)
    return float(max(times, default=0))


def lines(project: ProjectStore, deep: bool) -> Iterator[Finding]:
    if not (registry := project.home.registry()):
        return
    if deep:
        yield from _every_line(project.home)
        return
    marks, listing = Catalog(project).rows("files"), project.listing("sessions")
    seen = {name: marks[name] for name in listing if marks.get(name, {}).get("signature") == listing[name]}
    unseen = {name: signature for name, signature in listing.items() if name not in seen}
    for folder in ("notes", "uses", "verdicts"):
        unseen |= project.listing(folder)
    main = project.home.store
    faults = [
        *faults_in(seen),
        *authenticate(project.store, unseen),
        *authenticate(main, main.listing([f"{GLOBAL}/notes"])),
    ]
    faults = [(name, fault) for name, fault in (*faults, *registry.faults) if fault.id not in project.tombstones]
    findings = _described([*faults, *project.tombstones.faults])
    yield from findings or [Finding(OK, "no fault is known", "`cmem doctor --deep` authenticates every record")]


def _described(faults: list[tuple[str, Fault]]) -> list[Finding]:
    return [Finding.split(PROBLEM, line) for line in describe(faults)]


def _every_line(home: Home) -> Iterator[Finding]:
    total = dead = 0
    held: set[str] = set()
    faults: list[tuple[str, Fault]] = []
    expected = dict(_written(home))  # before the store is read, as recording goes on
    for store in forget.stores(home):
        tombstones = home.tombstones(store)
        for scan in _scans(store):
            for record in scan:
                total += 1
                dead += tombstones.kills(record)
                held.add(record.body.get("id", ""))
            faults += ((name, fault) for name, fault in faults_in({scan.name: scan.mark}) if fault.id not in tombstones)
    yield from _described(faults)
    yield Finding(OK, f"{count(total, 'record')} authenticated")
    if dead:
        yield Finding(
            NOTE,
            f"{dead:,} forgotten record{'s are' if dead > 1 else ' is'} back in the store, and ignored",
            "`cmem prune` erases them",
        )
    # A file cut at the end of a line, or deleted, leaves no bad line behind.
    tombstones = home.tombstones()
    lost = [
        turn for turn, session in expected.items() if not (turn in held or turn in tombstones or session in tombstones)
    ]
    if lost:
        yield Finding(
            PROBLEM,
            f"the store lacks {len(lost):,} of the turns that this machine recorded",
            "restore it from a backup, or run `cmem import`, which reads the transcripts again",
        )


def _scans(store: Store) -> Iterator[Scan]:
    return (Scan(store, name, signature) for name, signature in store.listing(store.folders()).items())


def _written(home: Home) -> Iterator[tuple[str, str]]:
    """The last turns of each session, as state/ remembers storing them."""
    roots = {store.root for store in forget.stores(home)}
    away = {
        name for each in home.projects() if home.store_at(each.settings["store"]).root not in roots for name in each.ids
    }
    for session in disk.names_in(home.folders.state / "sessions"):
        if (state := sessions.local_state(home, session)) and state["project"] not in away:
            yield from (
                (turn, session) for turn, (number, revision) in state["last"].items() if number and revision >= 0
            )


def index(project: ProjectStore, deep: bool) -> Iterator[Finding]:
    if not project.exists:
        return
    if not (overview := last_overview(project)) or not update.folder(project).exists():
        yield Finding(OK, "not built yet; the next search builds it")
        return
    try:
        wrong = (_catalog_faults(project) or maintenance.check(project)) if deep else _index_faults(project)
    except CacheDamaged:
        wrong = ["the catalog is damaged"]
    yield from (Finding(PROBLEM, line, _REINDEX) for line in wrong)
    if not wrong:
        behind = "" if is_current(project) else "; the next search brings in what is newer"
        yield Finding(OK, f"{count(overview.turns, 'turn')} indexed{behind}")


def _index_faults(project: ProjectStore) -> list[str]:
    try:
        index = update.as_it_is(project)
        return [] if index.segments or index.manifest.state else ["the search index is damaged"]
    except CmemError as error:
        return [error.message]


def _catalog_faults(project: ProjectStore) -> list[str]:
    """How a catalog that claims to be current differs from the store."""
    if not is_current(project):
        return []
    catalog = Catalog(project)
    listed = {turn for name in catalog.ids() for turn in catalog.digest(name).entries}
    stored = {record.body["id"] for record in project.records(project.listing("sessions")) if record.kind == "turn"}
    if (differing := stored ^ listed) and is_current(project):
        return [f"the catalog and the store differ in {len(differing):,} turns"]
    return []
