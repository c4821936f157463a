"""Whether bytes are still to be erased. Every command asks, so this is cheap to import and to run."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cmem import disk
from cmem.store.home import Home

_WAIT = 1800


def _flag(home: Home) -> Path:
    return home.folders.state / "erasing"


@contextmanager
def under_way(home: Home, wait: float = _WAIT) -> Iterator[bool]:
    """Wraps a tombstone and its erasure in a flag that a crash leaves behind. Yields True if one was left."""
    with disk.locked(home.folders.lock("erasing"), wait):
        unfinished = _flag(home).exists()
        with suppress(OSError):  # on a full disk, go on erasing without the flag
            disk.replace(_flag(home), b"")
        yield unfinished
        disk.remove(_flag(home))


def is_owed(home: Home) -> bool:
    """True if an erasure was cut short, or a forgotten project has files: no reader would come upon those."""
    if not (registry := home.registry()):
        return False
    if _flag(home).exists():
        return True
    cached = {name for name in disk.names_in(home.folders.cache) if name.startswith("p")}
    unknown = [name for name in {*cached, *home.store.project_ids()} if not registry.with_id(name)]
    left = [name for name in unknown if name in cached or home.store.listing([f"{name}/sessions"])]
    return bool(left) and any(map(home.tombstones().__contains__, left))
