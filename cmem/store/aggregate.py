"""A value built from a folder's records and kept in the cache, so that each line is unsealed once."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from cmem.model import Json
from cmem.store.cache import Cache
from cmem.store.files import Store
from cmem.store.scan import Fault, Scan, faults_in
from cmem.store.seal import DAMAGED, Record


def aggregate(
    store: Store, folders: Iterable[str], step: Callable[[Json, Record], None], cache: Cache, name: str
) -> tuple[Json, list[tuple[str, Fault]]]:
    """Reduce the folders' records to one cached value. `step` adds a record, in any order and maybe twice."""
    listing = store.listing(folders)
    if not listing:
        return {}, []
    name = f"{name}-{store.label}"
    keys = list(store.keys.by_id)
    kept = cache.read(name)
    marks, value = (kept["marks"], kept["value"]) if kept and kept["keys"] == keys else ({}, {})
    scans = [
        Scan(store, file, signature, marks.get(file))
        for file, signature in listing.items()
        if file not in marks or marks[file]["signature"] != signature
    ]
    if marks.keys() - listing.keys() or any(scan.name in marks and not scan.continues for scan in scans):
        marks, value, scans = {}, {}, [Scan(store, file, signature) for file, signature in listing.items()]
    for scan in scans:
        for record in scan:
            step(value, record)
        marks[scan.name] = scan.mark
    if scans:
        with suppress(OSError):
            cache.write(name, {"keys": keys, "marks": marks, "value": value})
    return value, [pair for pair in faults_in(marks) if not _is_whole_elsewhere(store, listing, *pair)]


def _is_whole_elsewhere(store: Store, names: Iterable[str], name: str, fault: Fault) -> bool:
    """Whether a torn line is whole in a sibling file. Sync tools keep a partial file as a conflict copy."""
    if fault.cause != DAMAGED or not (torn := next(store.lines(name, fault.offset), b"").strip()):
        return False
    stem = name[: name.rindex("/") + 21]
    lines = (line.strip() for other in names if other.startswith(stem) for line in store.lines(other))
    return any(line != torn and line.startswith(torn) for line in lines)
