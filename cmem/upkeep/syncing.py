"""`sync`: the store, its last commit and the remote's become their union, less what tombstones name.

Each file is merged under the store's lock, and the network is used without it. Any step can be repeated.
"""

import json
import os
import random
import re
import time
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from cmem import disk
from cmem.errors import CmemError, UsageError, explain
from cmem.model import Json
from cmem.store import merging, restrictions, tombstones
from cmem.store.files import MARKER, PROJECTS, TOMBSTONES, Listing
from cmem.store.history import OURS, THEIRS, Blobs, History, Tree, Unreachable, blob_id, shown
from cmem.store.home import Home
from cmem.store.seal import FORMAT
from cmem.times import DAY, day
from cmem.upkeep import forget, moving

PATIENCE = 600  # seconds for the network, where nobody watches
_ATTEMPTS = 8
_OFFLINE = 3 * DAY
_MERGED = "merged.json"
_KEPT = {"basis": [str], "files": {str: (dict, str, [str])}}
_FAILURE = {"since": float, "error": str, "offline": bool}
_MARKER = json.dumps({"format": FORMAT}).encode() + b"\n"
_STARTER = re.compile(r"(readme|licen[cs]e)[\w.]*|\.git\w+", re.I)  # what a git host puts in a new repository


class Synced(NamedTuple):
    remote: str = ""
    received: int = 0  # lines
    sent: int = 0  # lines new to the remote; without one, to the history
    commit: str = ""
    unknown_keys: tuple[str, ...] = ()


def address(written: str) -> str:
    """A remote as git will find it from any folder."""
    url = os.path.expanduser(written.strip())
    if not url or url.startswith("-") or not url.isprintable():
        raise UsageError("that is no address of a git repository", "give a URL, HOST:PATH or a folder")
    return url if re.match(r"[^/]+:", url) else os.path.abspath(url)


def sync(home: Home, remote: str = "", *, interactive: bool = False, patience: float = PATIENCE) -> Synced:
    """Without a remote, or if it cannot be reached, the store is still committed here."""
    url = address(remote) if remote else ""
    status = home.folders.state / "sync.json"
    with disk.locked(home.folders.lock("sync"), min(patience, 60)):
        try:
            moving.refuse_key_inside(home, home.store.root)
            if home.store.exists():
                _ = home.keys  # without them, what was forgotten could not be told from the rest
                tombstones.deliver(home.folders.state, home.store)
            done = _Sync(home, History(home.folders.state / "git", time.monotonic() + patience, interactive)).run(url)
        except (CmemError, OSError) as error:
            with suppress(OSError):
                failure = {"error": explain(error).message, "offline": isinstance(error, Unreachable)}
                disk.write_state(status, {"since": time.time()} | disk.read_state(status, _FAILURE) | failure)
            raise
        disk.remove(status)
        return done


def problems(home: Home) -> list[str]:
    """For `status`. Being offline is no problem until it has lasted."""
    failure = disk.read_state(home.folders.state / "sync.json", _FAILURE)
    if not failure or (failure["offline"] and time.time() - failure["since"] < _OFFLINE):
        return []
    return [f"sync has failed since {day(failure['since'])}: {failure['error']}; run `cmem sync`"]


class _Sync:
    def __init__(self, home: Home, history: History) -> None:
        self.home, self.history, self.store = home, history, home.store
        self.received = self.sent = 0
        self.unknown_keys: set[str] = set()

    def run(self, url: str) -> Synced:
        theirs, refused = "", None
        for attempt in range(_ATTEMPTS if url else 0):
            before, theirs = theirs, self._fetch(url)
            if refused and attempt > 2 and theirs == before:
                break  # no other machine is getting in first
            try:
                if self._merge(theirs) != theirs:
                    self.history.push(url)
            except Unreachable as error:
                refused = error
                time.sleep(random.uniform(0, 0.1 * 2**attempt))
            else:
                refused = None
                break
        if refused:
            raise refused
        if not url:
            self._merge("")
        self.history.tidy()
        return Synced(shown(url), self.received, self.sent, self.history.tip(OURS), tuple(sorted(self.unknown_keys)))

    def _fetch(self, url: str) -> str:
        try:
            self.history.fetch(url)
        except Unreachable:
            self._merge("")
            raise
        return self.history.tip(THEIRS)

    def _merge(self, theirs: str) -> str:
        """Returns the commit that holds the result."""
        history, ours = self.history, self.history.tip(OURS)
        parents = [tip for tip in (theirs, ours) if tip]
        if len(parents) == 2 and history.is_within(ours, theirs):
            parents = [theirs]
        trees = [history.tree(tip) for tip in dict.fromkeys((theirs, ours)) if tip] or [{}]
        base = trees[0]
        with history.blobs() as blobs:
            self._check(base, blobs)
            if not self._open(trees):
                return theirs
            union = _Union(self.home, trees, blobs, disk.read_state(history.folder / _MERGED, _KEPT))
            result = union.make()
            changes: dict[str, str | None] = {path: blob for path, blob in result.items() if base.get(path) != blob}
            changes |= {path: None for path in base if merging.is_store_path(path) and path not in result}
            if not base.get(MARKER):
                blobs.write(_MARKER)
                changes[MARKER] = blob_id(_MARKER)
            if changes:
                blobs.commit(parents, changes)
        if not changes and parents[0] != ours:
            history.move_to(parents[0])
        disk.write_state(history.folder / _MERGED, {"basis": union.basis, "files": union.files})
        self.received, self.sent = self.received + union.received, sum(union.sent.values())
        self.unknown_keys = {key for each in union.files.values() for key in each.foreign_keys}
        return history.tip(OURS)

    def _check(self, tree: Tree, blobs: Blobs) -> None:
        if marker := tree.get(MARKER):
            with suppress(ValueError, TypeError, KeyError, RecursionError):
                if (version := int(json.loads(blobs.read(marker))["format"])) > FORMAT:
                    raise CmemError(f"the remote store has the newer format {version}", "upgrade cmem")
        elif not all(_STARTER.fullmatch(path) or merging.is_store_path(path) for path in tree):
            raise CmemError("the remote holds something other than a cmem store", "give an empty, private repository")

    def _open(self, trees: list[Tree]) -> bool:
        """False if there is nothing anywhere yet. A machine that joins makes no key: it needs the one in use."""
        if not self.store.exists():
            if not any(merging.is_store_path(path) for tree in trees for path in tree):
                return False
            moving.begin(self.home, self.store)
        return True


class _Merged(NamedTuple):
    """A path as it was last merged. While nothing about it changes, it is not read again."""

    files: Listing
    blob: str
    foreign_keys: list[str]


class _Union:
    def __init__(self, home: Home, trees: list[Tree], blobs: Blobs, kept: Json) -> None:
        self.home, self.store, self.trees, self.blobs, self.kept = home, home.store, trees, blobs, kept
        self.files: dict[str, _Merged] = {}
        self.basis: list[str] = []  # what decides which lines live
        self.received = 0
        self.sent: dict[str, int] = {}

    def make(self) -> Tree:
        """Tombstones come first, so that no crash leaves a line here that the remote knew to be forgotten."""
        home, store = self.home, self.store
        if not (keys := moving.keys_if_any(home)):
            for part in (TOMBSTONES, PROJECTS, ""):
                self._part(part, merging.Sieve(None, None))
            return self._tree()
        self._part(TOMBSTONES, merging.Sieve(keys, home.tombstones()))
        sieve = merging.Sieve(keys, dead := home.tombstones())
        self.basis = [store.label, dead.version, *keys.by_id]
        if self.kept.get("basis") != self.basis and store.listing([TOMBSTONES]):
            forget.erase(home, home.projects())
        self._part(PROJECTS, sieve)
        home.registry(fresh=True)
        restrictions.publish(home)  # for the projects that have just arrived, too
        self._part(PROJECTS, sieve)
        projects = home.writable_registry().projects
        apart = (each for each in projects if restrictions.OWN_STORE in restrictions.in_force(each))
        self._part("", sieve, {identifier for project in apart for identifier in project.ids})
        for record in sieve.misplaced:
            store.add(record)
        for path in moving.gather(home):
            self.files.pop(path, None)
        return self._tree()

    def _tree(self) -> Tree:
        return {path: merged.blob for path, merged in self.files.items() if merged.blob}

    def _part(self, part: str, sieve: merging.Sieve, apart: Collection[str] = ()) -> None:
        """A shared folder, or all the others. Projects `apart` have a store of their own, and send nothing."""

        def inside(path: str) -> bool:
            top = path.partition("/")[0]
            return top == part if part else top not in (TOMBSTONES, PROJECTS)

        local = merging.by_path(self.store.listing(filter(inside, self.store.folders())))
        held = {path for tree in self.trees for path, blob in tree.items() if blob and inside(path)}
        known = self.kept.get("files", {}) if self.kept.get("basis") == self.basis else {}
        for path in sorted(filter(merging.is_store_path, held | local.keys())):
            ids, files = [tree.get(path, "") for tree in self.trees], local.get(path, {})
            if path in known and (last := _Merged(*known[path])).files == files and set(ids) == {last.blob}:
                self.files[path] = last
            else:
                self.files[path] = self._file(path, files, ids, sieve, sending=path.partition("/")[0] not in apart)

    def _file(self, path: str, files: Listing, ids: list[str], sieve: merging.Sieve, sending: bool) -> _Merged:
        store = self.store
        contents = [merging.distinct(self.blobs.read(blob).split(b"\n")) if blob else [] for blob in ids]
        committed = merging.distinct(line for lines in contents for line in lines)
        with store.lock():
            store.exists()  # it may have been unmounted meanwhile
            here = merging.distinct(line for name in dict.fromkeys([path, *files]) for line in store.lines(name))
            live = list(sieve.live(path, merging.distinct([*committed, *here])))
            present = set(here)
            if not present.issubset(live):  # a restore has brought back what was forgotten
                sieve.erase(store, files)
            if missing := [line for line in live if line not in present]:
                merging.extend(store, path, missing)
        self.received += len(missing)
        # A torn line, or plain text that someone saved here, stays on this machine.
        old, kept = set(contents[0]), set(committed)
        lines = [line for line in live if line in old or (sending and (line in kept or merging.is_envelope(line)))]
        self.sent[path] = sum(line not in old for line in lines)
        data = merging.joined(lines)
        if (blob := blob_id(data) if lines else "") and blob not in ids:
            self.blobs.write(data)
        return _Merged(files, blob, sieve.foreign_keys(live))
