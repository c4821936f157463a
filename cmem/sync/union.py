"""The union of the store and some commits of its history, less what tombstones name.

The store gains the lines that it lacked, each file under the store's lock, and git gains the merged files.
"""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from cmem import disk
from cmem.erase import forget
from cmem.store import line_sets, restrictions
from cmem.store.files import PROJECTS, TOMBSTONES, Listing
from cmem.store.home import Home
from cmem.sync import relocation
from cmem.sync.history import Blobs, Tree, blob_id

_KEPT = {"basis": [str], "files": {str: (dict, str, [str])}}
_THE_REST = ""  # every folder but the shared ones


class _Merged(NamedTuple):
    """A path as it was last merged. While nothing about it changes, it is not read again."""

    files: Listing
    blob: str
    foreign_keys: list[str]


class Union:
    def __init__(self, home: Home, trees: list[Tree], blobs: Blobs, memo: Path) -> None:
        """A line counts as sent if the first tree lacks it. `memo` is the file that `save` writes."""
        self.home, self.store, self.trees, self.blobs, self.memo = home, home.store, trees, blobs, memo
        self.kept = disk.read_state(memo, _KEPT)
        self.files: dict[str, _Merged] = {}
        self.basis: list[str] = []  # the inputs that decide which lines are kept
        self.received = 0
        self.sent: dict[str, int] = {}

    def make(self) -> Tree:
        """Merge everything. Tombstones go first, so that a crash cannot leave a line that the remote had forgotten."""
        home, store = self.home, self.store
        if not (keys := relocation.keys_if_any(home)):
            for part in (TOMBSTONES, PROJECTS, _THE_REST):
                self._part(part, line_sets.Sieve(None, None))
            return self._tree()
        self._part(TOMBSTONES, line_sets.Sieve(keys, home.tombstones()))
        dead = home.tombstones()  # reread, to include those that have just arrived
        sieve = line_sets.Sieve(keys, dead)
        self.basis = [store.label, dead.version, *keys.by_id]
        if self.kept.get("basis") != self.basis and store.listing([TOMBSTONES]):
            forget.erase(home, home.projects())
        self._part(PROJECTS, sieve)
        home.registry(fresh=True)
        restrictions.publish(home)  # for the projects that have just arrived, too
        self._part(PROJECTS, sieve)
        projects = home.writable_registry().projects
        apart = (each for each in projects if restrictions.OWN_STORE in restrictions.in_force(each))
        self._part(_THE_REST, sieve, {identifier for project in apart for identifier in project.ids})
        for record in sieve.misplaced:
            store.add(record)
        for path in relocation.gather(home):
            self.files.pop(path, None)
        return self._tree()

    def save(self) -> None:
        """Remember what was merged, so that the next union skips unchanged files. Call this after the commit."""
        disk.write_state(self.memo, {"basis": self.basis, "files": self.files})

    def unknown_keys(self) -> set[str]:
        return {key for merged in self.files.values() for key in merged.foreign_keys}

    def _tree(self) -> Tree:
        return {path: merged.blob for path, merged in self.files.items() if merged.blob}

    def _part(self, part: str, sieve: line_sets.Sieve, apart: Collection[str] = ()) -> None:
        """Merge one part of the store. The projects in `apart` have their own store, and send nothing."""

        def inside(path: str) -> bool:
            top = path.partition("/")[0]
            return top not in (TOMBSTONES, PROJECTS) if part == _THE_REST else top == part

        local = line_sets.by_path(self.store.listing(filter(inside, self.store.folders())))
        held = {path for tree in self.trees for path, blob in tree.items() if blob and inside(path)}
        known = self.kept.get("files", {}) if self.kept.get("basis") == self.basis else {}
        for path in sorted(filter(line_sets.is_store_path, held | local.keys())):
            ids, files = [tree.get(path, "") for tree in self.trees], local.get(path, {})
            last = _Merged(*known[path]) if path in known else None
            if last and last.files == files and set(ids) == {last.blob}:
                self.files[path] = last
            else:
                self.files[path] = self._file(path, files, ids, sieve, sending=path.partition("/")[0] not in apart)

    def _file(self, path: str, files: Listing, ids: list[str], sieve: line_sets.Sieve, sending: bool) -> _Merged:
        store = self.store
        contents = [line_sets.distinct(self.blobs.read(blob).split(b"\n")) if blob else [] for blob in ids]
        committed = line_sets.distinct(line for lines in contents for line in lines)
        with store.lock():
            store.exists()  # raises if the store has been unmounted meanwhile
            here = line_sets.distinct(line for name in dict.fromkeys([path, *files]) for line in store.lines(name))
            live = list(sieve.live(path, line_sets.distinct([*committed, *here])))
            present = set(here)
            if not present.issubset(live):  # a restore has brought back what was forgotten
                sieve.erase(store, files)
            if missing := [line for line in live if line not in present]:
                line_sets.extend(store, path, missing)
        self.received += len(missing)
        # A torn line, or plain text that someone saved here, stays on this machine.
        old, kept = set(contents[0]), set(committed)
        lines = [line for line in live if line in old or (sending and (line in kept or line_sets.is_envelope(line)))]
        self.sent[path] = sum(line not in old for line in lines)
        data = line_sets.joined(lines)
        blob = blob_id(data) if lines else ""
        if blob and blob not in ids:
            self.blobs.write(data)
        return _Merged(files, blob, sieve.foreign_keys(live))
