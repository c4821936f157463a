"""Merging sets of lines, between a store and its history or another store. Absence is never deletion."""

import json
import os
import re
from collections.abc import Iterable, Iterator

from cmem import disk
from cmem.store.files import Listing, Store, folder_of
from cmem.store.keys import Keys
from cmem.store.scan import line_id
from cmem.store.seal import FORMAT, Record, Unreadable, unseal
from cmem.store.tombstones import Tombstones

_OPAQUE = re.compile(r"[0-9a-f]{20}")
_PATH = re.compile(
    rf"(projects|tombstones|(global|p[0-9a-z]{{11}})/(sessions|notes|uses|verdicts))/{_OPAQUE.pattern}\.jsonl"
)
_KEY = re.compile(rb'"key":"([0-9a-f]{8})"')


def is_store_path(path: str) -> bool:
    return _PATH.fullmatch(path) is not None


def by_path(listing: Listing) -> dict[str, Listing]:
    """Group files by the path that they are synced under. A conflict copy's name may reveal a host or a user."""
    groups: dict[str, Listing] = {}
    for name, signature in sorted(listing.items()):
        folder, _, base = name.rpartition("/")
        stem = match[0] if (match := _OPAQUE.match(base)) else "0" * 20
        if is_store_path(path := f"{folder}/{stem}.jsonl"):
            groups.setdefault(path, {})[name] = signature
    return groups


def distinct(lines: Iterable[bytes]) -> list[bytes]:
    """The lines, without line ends, repeats or blank lines."""
    return [line for line in dict.fromkeys(line.strip() for line in lines) if line]


def joined(lines: Iterable[bytes]) -> bytes:
    return b"".join(line + b"\n" for line in lines)


def is_envelope(line: bytes) -> bool:
    """Whether a line is whole and sealed, under whatever key or later format."""
    try:
        envelope = json.loads(line)
        return bool(envelope["v"] > FORMAT or (envelope["salt"] and envelope["data"]))
    except (ValueError, KeyError, TypeError, RecursionError):
        return False


def key_ids(store: Store) -> set[str]:
    """The keys that wrote the names of projects, the tombstones, or the first line of any other file."""
    found: set[str] = set()
    for name in store.listing(store.folders()):
        for line in store.lines(name):
            found.update(_keys_of(line))
            if name.count("/") > 1:
                break
    return found


def _keys_of(line: bytes) -> list[str]:
    """The id of the key that sealed a line, if any. The envelope names its key first, so a line's start is enough."""
    return [each.decode() for each in _KEY.findall(line[:200])]


class Sieve:
    """Separates live lines from those that a tombstone names."""

    def __init__(self, keys: Keys | None, tombstones: Tombstones | None) -> None:
        self._keys, self._tombstones = keys, tombstones
        self.misplaced: list[Record] = []

    def live(self, path: str, lines: Iterable[bytes]) -> Iterator[bytes]:
        """The lines that no tombstone names. An unreadable line is kept: another machine may have its key."""
        for line in lines:
            if not self._keys or not self._tombstones:
                yield line
                continue
            try:
                record = unseal(self._keys, line)
            except Unreadable:
                if line_id(line) not in self._tombstones:
                    yield line
                continue
            if self._tombstones.kills(record):
                continue
            if folder_of(record.kind, record.project) in (None, path.rpartition("/")[0]):
                yield line
            else:
                self.misplaced.append(record)

    def erase(self, store: Store, names: Iterable[str]) -> None:
        if self._tombstones:
            for name in names:
                self._tombstones.erase(store, name)

    def foreign_keys(self, lines: Iterable[bytes]) -> list[str]:
        found = {each for line in lines for each in _keys_of(line)}
        return sorted(found - set(self._keys.by_id if self._keys else ()))


def extend(store: Store, path: str, lines: list[bytes]) -> None:
    """Add lines to a file atomically, dropping any torn start of one of them. The caller holds the lock."""
    old = list(store.lines(path))
    if old and not old[-1].endswith(b"\n"):
        torn = old.pop()
        if not any(line.startswith(torn) for line in lines):
            old.append(torn + b"\n")
    disk.replace(store.root / path, b"".join(old) + joined(lines))


def copy(source: Store, listing: Listing, target: Store) -> None:
    """Afterwards `target` has every line of these files. Another machine's file there is never written to."""
    theirs = by_path(target.listing({name.rpartition("/")[0] for name in listing}))
    for path, names in by_path(listing).items():
        present = set(distinct(line for name in theirs.get(path, ()) for line in target.lines(name)))
        lines = distinct(line for name in names for line in source.lines(name))
        if missing := [line for line in lines if line not in present]:
            # The name keeps the session's tag, by which writers find it.
            name = f"{path.removesuffix('.jsonl')[:-8]}{os.urandom(4).hex()}.jsonl" if path in theirs else path
            disk.replace(target.root / name, joined(missing))
