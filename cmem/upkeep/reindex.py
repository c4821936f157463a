"""Rebuilding cache/ from the store. No record is deleted."""

from cmem import disk
from cmem.model import Progress
from cmem.store.files import Store, folder_of
from cmem.store.project import ProjectStore
from cmem.store.seal import Record, Unreadable, unseal
from cmem.upkeep import indexing
from cmem.upkeep.refresh import Overview, refresh


def reindex(project: ProjectStore, progress: Progress | None = None) -> Overview:
    with indexing.lock(project), project.lock("catalog", 600):
        disk.remove(project.cache)
    indexing.update(project, progress)
    return refresh(project)


def rehome(store: Store) -> int:
    """Move the lines that are in another folder than their own, and return how many there were."""
    moved = 0
    for name in store.listing(store.folders()):
        folder = name.rpartition("/")[0]

        def misplaced(_: bytes, record: Record | None, folder: str = folder) -> bool:
            return record is not None and folder_of(record.kind, record.project) not in (None, folder)

        for line in store.lines(name):
            try:
                record = unseal(store.keys, line)
            except Unreadable:
                continue
            if misplaced(line, record):
                store.add(record)
                moved += 1
        if moved:
            store.rewrite(name, misplaced)
    return moved
