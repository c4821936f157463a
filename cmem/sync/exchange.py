"""`sync`: fetch, commit the union of the store and both histories, and push.

The network is used without the store's lock. Any step can be repeated.
"""

import json
import os
import random
import re
import time
from collections.abc import Iterable
from contextlib import suppress

from cmem import disk
from cmem.errors import CmemError, UsageError, explain
from cmem.model import DAY
from cmem.reports import Synced
from cmem.store import line_sets, tombstones
from cmem.store.files import MARKER, MARKER_CONTENT
from cmem.store.home import Home
from cmem.store.seal import FORMAT
from cmem.sync import relocation
from cmem.sync.history import OURS, THEIRS, Blobs, History, Tree, Unreachable, blob_id, shown
from cmem.sync.union import Union
from cmem.times import day

PATIENCE = 600  # seconds to wait for the network in the background
_ATTEMPTS = 8
_OFFLINE = 3 * DAY
_STATUS = "sync.json"
_FAILURE = {"since": float, "error": str, "offline": bool}
_STARTER = re.compile(r"(readme|licen[cs]e)[\w.]*|\.git\w+", re.I)  # what a git host puts in a new repository


def address(written: str) -> str:
    """A remote's address, made absolute if it is a path."""
    url = os.path.expanduser(written.strip())
    if not url or url.startswith("-") or not url.isprintable():
        raise UsageError("that is no address of a git repository", "give a URL, HOST:PATH or a folder")
    return url if re.match(r"[^/]+:", url) else os.path.abspath(url)


def sync(home: Home, remote: str = "", *, interactive: bool = False, patience: float = PATIENCE) -> Synced:
    """Sync the store. Without a remote, or if it cannot be reached, the store is still committed locally."""
    url = address(remote) if remote else ""
    status = home.folders.state / _STATUS
    with disk.locked(home.folders.lock("sync"), min(patience, 60)):
        try:
            relocation.refuse_key_inside(home, home.store.root)
            if home.store.exists():
                _ = home.keys  # fail early without the keys: tombstones could not be applied
                tombstones.flush(home.folders.state, home.store)
            done = _Sync(home, History(home.folders.state / "git", time.monotonic() + patience, interactive)).run(url)
        except (CmemError, OSError) as error:
            with suppress(OSError):
                failure = {"error": explain(error).message, "offline": isinstance(error, Unreachable)}
                disk.write_state(status, {"since": time.time()} | disk.read_state(status, _FAILURE) | failure)
            raise
        disk.remove(status)
        return done


def problems(home: Home) -> list[str]:
    """Sync problems for `status`. Being offline counts only once it has lasted."""
    failure = disk.read_state(home.folders.state / _STATUS, _FAILURE)
    if not failure or (failure["offline"] and time.time() - failure["since"] < _OFFLINE):
        return []
    return [f"sync has failed since {day(failure['since'])}: {failure['error']}; run `cmem sync`"]


class _Sync:
    def __init__(self, home: Home, history: History) -> None:
        self.home, self.history, self.store = home, history, home.store
        self.received = self.sent = 0
        self.unknown_keys: set[str] = set()

    def run(self, url: str) -> Synced:
        if url:
            self._exchange(url)
        else:
            self._merge(None)
        self.history.tidy()
        return Synced(shown(url), self.received, self.sent, self.history.tip(OURS), tuple(sorted(self.unknown_keys)))

    def _exchange(self, url: str) -> None:
        """Fetch, merge and push. A push that loses a race is merged and tried again."""
        theirs, refused = "", None
        for attempt in range(_ATTEMPTS):
            before, theirs = theirs, self._fetch(url)
            if refused and attempt > 2 and theirs == before:
                break  # the push did not fail because of a race
            try:
                if self._merge(theirs) != theirs:
                    self.history.push(url)
                return
            except Unreachable as error:
                refused = error
                time.sleep(random.uniform(0, 0.1 * 2**attempt))
        if refused:
            raise refused

    def _fetch(self, url: str) -> str:
        try:
            self.history.fetch(url)
        except Unreachable:
            self._merge(None)
            raise
        return self.history.tip(THEIRS)

    def _merge(self, theirs: str | None) -> str:
        """Returns the commit that holds the result. `theirs` is empty for an empty remote, and None without one."""
        history, ours = self.history, self.history.tip(OURS)
        parents = [tip for tip in (theirs, ours) if tip]
        if theirs and ours and history.is_within(ours, theirs):
            parents = [theirs]
        tips = (ours,) if theirs is None else (theirs, ours)
        trees = {tip: history.tree(tip) for tip in dict.fromkeys(tips)}
        base = trees[theirs or ours]
        with history.blobs() as blobs:
            self._check(base, blobs)
            if not self._open(trees.values()):
                return theirs or ""
            union = Union(self.home, list(trees.values()), blobs, history.folder / "merged.json")
            result = union.make()
            changes: dict[str, str | None] = {path: blob for path, blob in result.items() if base.get(path) != blob}
            changes |= {path: None for path in base if line_sets.is_store_path(path) and path not in result}
            if not base.get(MARKER):
                blobs.write(MARKER_CONTENT)
                changes[MARKER] = blob_id(MARKER_CONTENT)
            if changes:
                blobs.commit(parents, changes)
        if not changes and parents[0] != ours:
            history.move_to(parents[0])
        union.save()
        self.received, self.sent = self.received + union.received, sum(union.sent.values())
        self.unknown_keys = union.unknown_keys()
        return history.tip(OURS)

    def _check(self, tree: Tree, blobs: Blobs) -> None:
        if marker := tree.get(MARKER):
            with suppress(ValueError, TypeError, KeyError, RecursionError):
                if (version := int(json.loads(blobs.read(marker))["format"])) > FORMAT:
                    raise CmemError(f"the remote store has the newer format {version}", "upgrade cmem")
        elif not all(_STARTER.fullmatch(path) or line_sets.is_store_path(path) for path in tree):
            raise CmemError("the remote holds something other than a cmem store", "give an empty, private repository")

    def _open(self, trees: Iterable[Tree]) -> bool:
        """Prepare the store; False if there is nothing to sync. A joining machine must not make a key of its own."""
        if not self.store.exists():
            if not any(line_sets.is_store_path(path) for tree in trees for path in tree):
                return False
            self.store.begin()
        return True
