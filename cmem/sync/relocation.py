"""Pointing `store` elsewhere. Lines are copied, then the setting changes, and only then is anything removed."""

import os
import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cmem import disk
from cmem.erase import forget
from cmem.errors import CmemError
from cmem.store import line_sets
from cmem.store.files import MARKER, TOMBSTONES, Listing, Store, is_store
from cmem.store.home import Home
from cmem.store.keys import Keys, NoKey
from cmem.store.project import ProjectStore


class Load(NamedTuple):
    """Files that belong in another store."""

    store: Store
    files: Listing
    removed: bool  # whether to delete them afterwards; a folder that the user chose may be shared, so it is kept


def refuse_key_inside(home: Home, root: Path) -> None:
    real = Path(os.path.realpath(root))
    for key in (home.key_path, home.own_key_path, *filter(Path.exists, [root / home.own_key_path.name])):
        if Path(os.path.realpath(key)).is_relative_to(real):
            raise CmemError(
                f"the store's folder {root} holds the key {key}",
                "whoever got the folder could read it all: give the store a folder of its own, or move the key out",
            )


def keys_if_any(home: Home) -> Keys | None:
    """The keys, or None on a machine that has joined a store and has not been given its key yet."""
    with suppress(NoKey):
        return home.keys if is_store(home.store.root) else None
    return None


def _reachable(home: Home) -> list[ProjectStore]:
    return [project for project in home.projects() if is_store(home.store_at(project.settings["store"]).root)]


def _files_of(project: ProjectStore, store: Store) -> Listing:
    return store.listing(folder for folder in store.folders() if folder.partition("/")[0] in project.ids)


def loads(home: Home, name: str | None, target: Store) -> list[Load]:
    """The files that changing `store` would leave behind, and those that an earlier change left."""
    if name is None:
        default = home.store_at("")
        found = [Load(default, default.listing(default.folders()), removed=True)]
        if home.store.root != default.root and not _same(home.store, target) and home.store.exists():
            found.append(Load(home.store, home.store.listing(home.store.folders()), removed=False))
    else:
        project = home.project(name)
        found = [Load(home.store, _files_of(project, home.store), removed=True)]
        if project.has_own_store and not _same(home.store_at(project.settings["store"]), target):
            own = project.store
            found.append(Load(own, _files_of(project, own) | own.listing([TOMBSTONES]), removed=False))
    return [load for load in found if load.files and not _same(load.store, target)]


def _same(first: Store, second: Store) -> bool:
    return os.path.realpath(first.root) == os.path.realpath(second.root)


def check(home: Home, target: Store) -> None:
    refuse_key_inside(home, target.root)
    if target.root.exists() and not target.root.is_dir():
        raise CmemError(f"{target.root} is a file", "give a folder")
    real = Path(os.path.realpath(target.root))
    for folder in (home.folders.cache, home.folders.state):
        if real.is_relative_to(os.path.realpath(folder)):
            raise CmemError(f"{target.root} is inside {folder}, which cmem clears out", "give another folder")
    if outer := next((folder for folder in real.parents if (folder / MARKER).exists()), None):
        raise CmemError(f"{target.root} is inside the store {outer}", "give a folder outside it")


def move(home: Home, moved: list[Load], target: Store, switch: Callable[[], None]) -> None:
    """Copy the files, then call `switch` to change the setting. If killed, it loses nothing and can be repeated."""
    with home.store.lock():
        if target.root == home.folders.store != home.store.root and disk.names_in(home.folders.state / "stores"):
            target.begin()  # an earlier move may have emptied it, and it is not to count as missing
        if moved:
            target.create()
        for load in moved:  # list the files again: they may have changed since the user was asked
            folders = {name.rpartition("/")[0] for name in load.files}
            whole = any(name.startswith("projects/") for name in load.files)
            load.files.update(load.store.listing(load.store.folders() if whole else folders))
            line_sets.copy(load.store, load.files, target)
        switch()
        for load in moved:
            if load.removed:
                _remove(load, everything=not _same(load.store, Home().store))
    if moved and (after := Home()).store.listing([TOMBSTONES]):
        forget.erase(after, [])  # each side may hold what the other has forgotten


def _remove(load: Load, everything: bool) -> None:
    root = load.store.root
    load.store.tidy()
    names = [name for group in line_sets.by_path(load.files).values() for name in group]
    for name in sorted(names, key=lambda name: name.startswith(TOMBSTONES)):
        (root / name).unlink(missing_ok=True)
    folders = {folder for name in names for folder in Path(name).parents}
    if everything:
        (root / MARKER).unlink(missing_ok=True)
        folders.update(map(Path, load.store.folders()))
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            (root / folder).rmdir()


def gather(home: Home) -> list[str]:
    """Move records from the main store to their projects' own stores, and return the paths."""
    paths: list[str] = []
    for project in _reachable(home):
        if project.has_own_store and not _same(project.store, home.store):
            with home.store.lock():
                if files := _files_of(project, home.store):
                    line_sets.copy(home.store, files, project.store)
                    _remove(Load(home.store, files, removed=True), everything=False)
                    paths += line_sets.by_path(files)
    return paths


def leave(home: Home, left: list[Load]) -> None:
    """Record that these files stay behind on purpose, so that `status` does not report them."""
    for load in left:
        path = home.folders.state / "left" / load.store.label
        disk.write_state(path, disk.read_state(path) | load.files)


def stranded(project: ProjectStore) -> list[str]:
    """For `status`: records that a change of `store` has put out of sight."""
    home, found = project.home, []
    for name, store in ((None, home.store), (project.name, project.store)):
        fix = shlex.join(["cmem", "config", "set", "store", str(store.root), *(["-p", name] if name else []), "--move"])
        for load in loads(home, name, store):
            if load.files.keys() - disk.read_state(home.folders.state / "left" / load.store.label).keys():
                found.append(f"{load.store.root} holds records that are not read; to bring them in: {fix}")
    return found
