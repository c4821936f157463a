"""How often memories are used. Each device keeps its own count, so counts add up across machines."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from cmem.errors import CmemError
from cmem.model import Json, short
from cmem.store.aggregate import aggregate
from cmem.store.files import READERS_WAIT
from cmem.store.project import ProjectStore
from cmem.store.seal import Record


def _add(value: Json, record: Record) -> None:
    counts = value.setdefault(f"{record.project} {record.body['device']}", {})
    for identifier, count in record.body["counts"].items():
        counts[identifier] = max(count, counts.get(identifier, 0))


def _by_device(project: ProjectStore) -> Json:
    return aggregate(project.store, [f"{name}/uses" for name in project.ids], _add, project.sealed, "uses")[0]


def read(project: ProjectStore) -> Counter[str]:
    """The uses of each memory, by its short id."""
    total: Counter[str] = Counter()
    for counts in _by_device(project).values():
        total.update(counts)
    return total


def count(project: ProjectStore, ids: Iterable[str]) -> None:
    device = project.home.device
    with project.store.lock():
        own = _by_device(project).get(f"{project.id} {device}", {})
        if counts := {name: own.get(name, 0) + more for name, more in Counter(map(short, ids)).items()}:
            project.store.add(Record("use", project.id, {"device": device, "counts": counts}))


def count_if_possible(project: ProjectStore, ids: Iterable[str]) -> None:
    """Count uses, ignoring failure: a store that cannot be written can still be read."""
    if project.exists:
        with suppress(CmemError, OSError), project.store.lock(READERS_WAIT):
            count(project, ids)
