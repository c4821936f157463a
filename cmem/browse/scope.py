"""The project being browsed, and the way into the store for each piece of work."""

from collections.abc import Callable
from pathlib import Path
from threading import RLock
from typing import NamedTuple, TypeVar

from cmem.catalog.refresh import refresh, retry_if_damaged
from cmem.catalog.tables import CacheDamaged
from cmem.model import Progress
from cmem.store.home import Home
from cmem.store.project import ProjectStore

INDEX = RLock()
"""Held while the search index is in use: a process keeps one open copy, whose readers are not made for threads."""

_T = TypeVar("_T")


class Scope(NamedTuple):
    name: str | None  # None for the folder's project, which may not exist yet
    folder: Path
    progress: Progress | None = None

    def project(self) -> ProjectStore:
        return Home().project(self.name, self.folder)

    def named(self, name: str) -> "Scope":
        return self._replace(name=name or self.name)

    def run(self, work: Callable[[ProjectStore], _T]) -> _T:
        """On the catalog as it stands, and if that proves damaged or behind, on a refreshed one."""

        def afresh() -> _T:
            project = self.project()
            refresh(project, self.progress)
            return work(project)

        try:
            return work(self.project())
        except CacheDamaged:
            return retry_if_damaged(afresh)
